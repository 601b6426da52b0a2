package stage

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"muster/hookrecv"
	"muster/internal/actor"
	"muster/internal/proc"
	"muster/internal/provider/all"
	"muster/internal/provider/claude"
	"muster/internal/session"
)

// Agent is a real process that stands for an agent, and does nothing.
type Agent struct {
	*Stage
	actor.Lead
	// Pane is empty outside tmux.
	Pane string
}

// Program returns a shell under the given name, to be given a script with -c. macOS hides its environment.
func (s *Stage) Program(name string) string { return s.link("programs", name, "/bin/sh") }

// idler returns the test's own binary under the given name. With idleFlag it only waits for a line.
func (s *Stage) idler(name session.Provider) string {
	self, err := os.Executable()
	s.Check(err)
	return s.link("idlers", string(name), self)
}

const idleFlag = "-idle"

func init() {
	if len(os.Args) > 1 && os.Args[1] == idleFlag {
		fmt.Println("pid", os.Getpid(), "up")
		_, _ = bufio.NewReader(os.Stdin).ReadString('\n')
		syscall.Exit(0) // The race detector's own exit takes a second.
	}
}

func (s *Stage) link(folder, name, target string) string {
	path := filepath.Join(s.Root, folder, name)
	if _, err := os.Lstat(path); err != nil {
		s.Check(os.MkdirAll(filepath.Dir(path), 0o700))
		s.Check(os.Symlink(target, path))
	}
	return path
}

// Agent starts an agent outside tmux. args only show in its command line.
func (s *Stage) Agent(provider session.Provider, args ...string) *Agent {
	cmd := exec.Command(s.idler(provider), append([]string{idleFlag}, args...)...)
	return s.Adopt(provider, s.Spawn(cmd).PID, "")
}

// Spawn starts a command that lives until the test ends, or its standard input does.
func (s *Stage) Spawn(cmd *exec.Cmd) actor.Process {
	process, err := actor.Start(cmd)
	s.Check(err)
	s.T.Cleanup(process.Stop)
	return process
}

// CodexDaemon starts the server that runs the threads of all Codex terminals.
func (s *Stage) CodexDaemon() *Agent {
	daemon := s.Agent(Codex, "app-server", "--managed-daemon")
	daemon.Shared = true
	return daemon
}

// AgentInPane starts an agent under a shell, in a new window of a session. The pane outlives it.
func (s *Stage) AgentInPane(provider session.Provider, session string, args ...string) *Agent {
	window := []string{"new-window", "-d", "-t", session + ":", "-c", s.Repo, "-P", "-F", "#{pane_id}"}
	shell := []string{"/bin/sh", "-c", `"$0" "$@"; exec cat`, s.idler(provider), idleFlag}
	pane := s.Tmux(slices.Concat(window, shell, args)...)
	pid, err := strconv.Atoi(strings.Fields(s.Screen(pane, " up"))[1])
	s.Check(err)
	return s.Adopt(provider, pid, pane)
}

// Adopt makes an agent of a running process.
func (s *Stage) Adopt(provider session.Provider, pid int, pane string) *Agent {
	info, _ := proc.Lookup(pid)
	p, _ := all.Providers().Find(provider)
	origin := session.Origin{Provider: provider, Process: info.Process, Machine: proc.Here(), Socket: s.Socket, Home: p.Home.Dir()}
	lead := actor.Lead{Origin: origin, Thread: "thread-" + strconv.Itoa(pid), Dir: s.Repo}
	return &Agent{Stage: s, Lead: lead, Pane: pane}
}

// Recorder returns what the hook command records with.
func (s *Stage) Recorder() hookrecv.Recorder {
	return hookrecv.Recorder{Store: s.Store, Providers: all.Providers()}
}

// Kill ends the agent with no word.
func (a *Agent) Kill() {
	if proc.Alive(a.Process) {
		a.Check(syscall.Kill(a.Process.PID, syscall.SIGKILL))
	}
	a.Until("the agent dies", func() bool { return !proc.Alive(a.Process) })
}

// Hook records a raw payload as the agent's hook would.
func (a *Agent) Hook(payload string) {
	a.T.Helper()
	a.Check(a.Deliver(a.Store, payload, time.Now().UTC()))
}

// SetTitle sets the title of the agent's pane.
func (a *Agent) SetTitle(title string) { a.Tmux("select-pane", "-t", a.Pane, "-T", title) }

// Draw puts a text in the place of all that the agent's pane shows.
func (a *Agent) Draw(screen string) {
	terminal, err := os.OpenFile(a.Format(a.Pane, "#{pane_tty}"), os.O_WRONLY|syscall.O_NOCTTY, 0)
	a.Check(err)
	_, err = terminal.WriteString("\x1b[H\x1b[2J" + screen)
	a.Check(errors.Join(err, terminal.Close()))
}

// Event records a hook made by Payload.
func (a *Agent) Event(event string, fields ...string) {
	a.T.Helper()
	a.Hook(a.Payload(event, fields...))
}

// Says writes Claude's session file.
func (a *Agent) Says(status, waitingFor string) {
	a.Write(claude.SessionFilePath(a.Origin.Home, a.Process.PID), fmt.Sprintf(
		`{"pid":%d,"sessionId":%q,"cwd":%q,"startedAt":1,"procStart":"%d","status":%q,"waitingFor":%q,"statusUpdatedAt":%d}`,
		a.Process.PID, a.Thread, a.Dir, a.Process.Start, status, waitingFor, time.Now().UnixMilli()))
}

// Spin keeps changing the first character of the pane's title, as Codex does while it works, until stop is called.
func (a *Agent) Spin(title string) (stop func()) {
	const frames, step = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏", 20 * time.Millisecond
	terminal, err := os.OpenFile(a.Format(a.Pane, "#{pane_tty}"), os.O_WRONLY|syscall.O_NOCTTY, 0)
	a.Check(err)
	var spinning sync.WaitGroup
	spinning.Go(func() {
		for i := 0; ; i++ {
			if _, err := fmt.Fprintf(terminal, "\x1b]2;%c %s\a", []rune(frames)[i%10], title); err != nil {
				return
			}
			time.Sleep(step)
		}
	})
	stop = sync.OnceFunc(func() {
		a.Check(terminal.Close())
		spinning.Wait()
	})
	a.T.Cleanup(stop)
	return stop
}
