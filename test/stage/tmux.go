package stage

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"muster/internal/proc"
)

// columns is the width of every terminal.
const columns = "160"

// Need skips a test that needs a missing program, except under CI, where it fails.
func (s *Stage) Need(program string) {
	s.T.Helper()
	if _, err := exec.LookPath(program); err == nil {
		return
	}
	if os.Getenv("CI") != "" {
		s.T.Fatalf("this test needs %s", program)
	}
	s.T.Skipf("this test needs %s", program)
}

// Tmux runs a command on the private server, whose first session is called "work".
func (s *Stage) Tmux(args ...string) string {
	s.T.Helper()
	if !s.served {
		s.served = true
		s.Serve(s.Socket, 50, "-s", "work", "-c", s.Repo, "cat")
		// Otherwise tmux takes keys that come together for a paste.
		s.Tmux("set-option", "-g", "assume-paste-time", "0")
	}
	return s.Run("tmux", append([]string{"-u", "-S", s.Socket}, args...)...)
}

// Serve starts a server on a socket, with the height and the arguments of its first session.
func (s *Stage) Serve(socket string, rows int, session ...string) {
	s.T.Helper()
	s.Need("tmux")
	size := []string{"-x", columns, "-y", strconv.Itoa(rows)}
	s.Run("tmux", slices.Concat([]string{"-u", "-f", os.DevNull, "-S", socket, "new-session", "-d"}, size, session)...)
	s.T.Cleanup(func() { _ = exec.Command("tmux", "-S", socket, "kill-server").Run() })
	// tmux 3.2 does not give the first window that size.
	s.Run("tmux", slices.Concat([]string{"-S", socket, "resize-window"}, size, []string{";", "set-option", "-wu", "window-size"})...)
}

// KillTmux kills the private server and waits for its process to end.
// Until then the server takes connections and drops them, so no other can start on its socket.
func (s *Stage) KillTmux() {
	s.T.Helper()
	pid, err := strconv.Atoi(s.Tmux("display-message", "-p", "#{pid}"))
	s.Check(err)
	server, _ := proc.Lookup(pid)
	s.Tmux("kill-server")
	s.Until("the server has gone", func() bool { return !proc.Alive(server.Process) })
}

// Format expands a tmux format for a target.
func (s *Stage) Format(target, format string) string {
	return s.Tmux("display-message", "-p", "-t", target, format)
}

// Capture returns what a pane shows now.
func (s *Stage) Capture(pane string) string { return s.Tmux("capture-pane", "-p", "-t", pane) }

// screens returns what every pane of the private server shows, for a failure's message.
func (s *Stage) screens() string {
	if !s.served {
		return ""
	}
	panes, _ := s.Try("tmux", "-u", "-S", s.Socket, "list-panes", "-a", "-F", "#{pane_id} #{pane_current_command} (#{pane_title})")
	var text strings.Builder
	for pane := range strings.Lines(panes) {
		id, _, _ := strings.Cut(pane, " ")
		screen, _ := s.Try("tmux", "-u", "-S", s.Socket, "capture-pane", "-p", "-t", id)
		fmt.Fprintf(&text, "──── %s\n%s\n", strings.TrimSpace(pane), strings.TrimRight(screen, "\n"))
	}
	return text.String()
}

// Screen waits until a pane shows all the texts, and returns what it shows.
func (s *Stage) Screen(pane string, texts ...string) string {
	s.T.Helper()
	return s.shown(func() string { return s.Capture(pane) }, texts)
}

func (s *Stage) shown(capture func() string, texts []string) (screen string) {
	s.T.Helper()
	s.Settles(func() string {
		screen = capture()
		for _, text := range texts {
			if !strings.Contains(screen, text) {
				return "no " + text + " on the screen:\n" + screen
			}
		}
		return ""
	})
	return screen
}

// Client is a terminal attached to the private server. A second tmux server supplies it.
type Client struct {
	stage  *Stage
	socket string
	// Name is its name to the private server.
	Name string
}

// Attach attaches a new terminal to a session.
func (s *Stage) Attach(session string) *Client {
	s.T.Helper()
	s.Tmux("has-session", "-t", session)
	dir, err := os.MkdirTemp(s.Root, "")
	s.Check(err)
	c := &Client{stage: s, socket: dir + "/s"}
	s.Serve(c.socket, 51, "env", "-u", "TMUX", "tmux", "-u", "-S", s.Socket, "attach", "-t", session)
	c.Name = c.tmux("display-message", "-p", "#{pane_tty}")
	s.Until("the client attaches at its full width", func() bool {
		return strings.Contains(s.Tmux("list-clients", "-F", "#{client_name} #{client_width}"), c.Name+" "+columns)
	})
	return c
}

func (c *Client) tmux(args ...string) string {
	return c.stage.Run("tmux", append([]string{"-u", "-S", c.socket}, args...)...)
}

// Pane returns the pane that the client is looking at.
func (c *Client) Pane() string {
	for line := range strings.Lines(c.stage.Tmux("list-clients", "-F", "#{client_name} #{pane_id}")) {
		if pane, ok := strings.CutPrefix(line, c.Name+" "); ok {
			return strings.TrimSpace(pane)
		}
	}
	return ""
}

// Keys types at the terminal.
func (c *Client) Keys(keys ...string) { c.tmux(append([]string{"send-keys"}, keys...)...) }

// Screen waits until the terminal shows all the texts, with its status line and popups.
func (c *Client) Screen(texts ...string) string {
	c.stage.T.Helper()
	return c.stage.shown(func() string { return c.tmux("capture-pane", "-p") }, texts)
}

// InShell runs a command in a new pane whose shell then says how it left the terminal.
func (s *Stage) InShell(command string) (pane string) {
	return s.Tmux("new-window", "-d", "-P", "-F", "#{pane_id}",
		`before=$(stty -g); `+command+`; echo "exit $?"; [ "$(stty -g)" = "$before" ] && echo same modes; exec cat`)
}

// Restored waits for a command of InShell to end with some output, and the terminal to be as it was.
func (s *Stage) Restored(pane string, output ...string) {
	s.T.Helper()
	s.Screen(pane, append(output, "same modes")...)
	if modes := s.Format(pane, "#{alternate_on} #{mouse_any_flag} #{cursor_flag}"); modes != "0 0 1" {
		s.T.Errorf("the alternate screen, mouse and cursor are %s", modes)
	}
}
