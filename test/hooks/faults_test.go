package hooks

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"muster/internal/proc"
	"muster/internal/session"
	"muster/internal/store"
	"muster/test/rig"
	"muster/test/stage"
)

// self makes the test process the agent, so that the hooks that it runs are its own.
func self(s *stage.Stage) *stage.Agent {
	s.T.Setenv("CLAUDE_PID", strconv.Itoa(os.Getpid()))
	return s.Adopt(stage.Claude, os.Getpid(), "")
}

func launchHook(a *stage.Agent, n int) *exec.Cmd {
	cmd := exec.Command("muster", "hook", "claude")
	launch := fmt.Sprintf(`"tool_name":"Workflow","tool_response":{"runId":"wf_%d","taskId":"t"}`, n)
	cmd.Stdin = strings.NewReader(a.Payload("PostToolUse", launch))
	return cmd
}

func groupCount(s *stage.Stage) (n int) {
	for _, row := range s.Board().Sessions() {
		n += len(row.Groups)
	}
	return n
}

func silent(t *testing.T, cmd *exec.Cmd) {
	if out, err := cmd.CombinedOutput(); err != nil || len(out) > 0 {
		t.Errorf("the hook: %v: %s", err, out)
	}
}

func TestHundredsOfHooksAtOnceLoseNothing(t *testing.T) {
	s := stage.New(t)
	a := self(s)
	var all sync.WaitGroup
	for n := range 200 {
		cmd := launchHook(a, n)
		// A file is ready however late its reader gets to run.
		path := fmt.Sprint(s.Root, "/event", n)
		text, _ := io.ReadAll(cmd.Stdin)
		s.Write(path, string(text))
		f, err := os.Open(path)
		s.Check(err)
		defer f.Close()
		cmd.Stdin = f
		all.Go(func() { silent(t, cmd) })
	}
	all.Wait()
	rig.Equal(t, "launches", groupCount(s), 200)
	rig.Equal(t, "faults", s.Read(s.Store.FaultLog()), "")
}

func TestAHookKilledAtAnyPointHarmsNothing(t *testing.T) {
	s := stage.New(t)
	a := self(s)
	random := rand.New(rand.NewPCG(6, 1))
	began := time.Now()
	silent(t, launchHook(a, 0))
	span := time.Since(began)
	known := 1
	for n := range 60 {
		cmd := launchHook(a, n+1)
		s.Check(cmd.Start())
		time.Sleep(time.Duration(random.Int64N(int64(span))))
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		now := groupCount(s)
		if now != known && now != known+1 {
			t.Fatalf("%d launches became %d", known, now)
		}
		known = now
	}
	silent(t, launchHook(a, 99))
	rig.Equal(t, "launches", groupCount(s), known+1)
}

// Neither the lock nor stdin is ever let go, so a hook that waited for them would never return.
func TestAStuckLockOrStdinCannotHoldAnAgent(t *testing.T) {
	s := stage.New(t)
	a := self(s)
	unlock, err := s.Store.Lock(session.IDOf(stage.Claude, a.Process), 0)
	s.Check(err)
	silent(t, launchHook(a, 1))
	rig.Equal(t, "launches while the lock is held", groupCount(s), 0)
	unlock()
	rig.Equal(t, "launches afterwards", groupCount(s), 1)

	for _, written := range []string{`{"hook_event_name":`, a.Payload("StopFailure")} {
		r, w, err := os.Pipe()
		s.Check(err)
		defer r.Close()
		defer w.Close()
		_, err = w.WriteString(written)
		s.Check(err)
		cmd := launchHook(a, 0)
		cmd.Stdin = r
		silent(t, cmd)
	}
	if log := s.Read(s.Store.FaultLog()); strings.Count(log, "in time") != 1 || s.Board().Cards[0].Sessions[0].Preview != "" {
		t.Errorf("the log holds %q", log)
	}
	record, err := store.Read[session.Record](s.Store.Path(store.Sessions, session.IDOf(stage.Claude, a.Process)))
	s.Check(err)
	rig.Equal(t, "the whole event's effect", record.Turn, session.Failed)
}

func TestAFullDiskCostsOnlyTheEvent(t *testing.T) {
	s := rig.Delegating(t)
	a := self(s)
	silent(t, launchHook(a, 1))
	full := exec.Command("sh", "-c", "ulimit -f 0; exec muster hook claude")
	full.Stdin = launchHook(a, 2).Stdin
	silent(t, full)
	rig.Equal(t, "launches", groupCount(s), 1)
	for _, command := range []string{"delegate --thread t --provider claude 'say ok'", "dismiss wf_1"} {
		out, err := exec.Command("sh", "-c", "ulimit -f 0; exec muster "+command).CombinedOutput()
		if err == nil || !strings.Contains(string(out), "file too large") {
			t.Errorf("%s: %v: %s", command, err, out)
		}
	}
	rig.Equal(t, "tasks", len(rig.Tasks(s)), 0)
	rig.Equal(t, "groups", groupCount(s), 1)
}

func TestTheFaultLogIsCapped(t *testing.T) {
	s := stage.New(t)
	for range 2000 {
		s.Store.LogFault(errors.New(strings.Repeat("x", 5000)))
	}
	if size := len(s.Read(s.Store.FaultLog()) + s.Read(s.Store.FaultLog()+".old")); size > 130<<10 || size == 0 {
		t.Errorf("the logs hold %d bytes", size)
	}
}

func TestWithNoWatchesLeftTheCheckStillWorks(t *testing.T) {
	for _, limit := range []string{"max_inotify_watches", "max_inotify_instances"} {
		t.Run(limit, func(t *testing.T) {
			s := stage.New(t)
			// The limit is lowered only inside a user namespace of the dashboard's own.
			limited := "unshare -Ur sh -c 'echo 0 > /proc/sys/user/" + limit + ` && exec "$0"' `
			if exec.Command("sh", "-c", limited+"true").Run() != nil {
				t.Skip("this test needs Linux user namespaces")
			}
			r := s.Agent(stage.Claude).Launch("sweep", "t1")
			r.Start("alpha")
			pane := s.Tmux("new-window", "-d", "-P", "-F", "#{pane_id}", limited+"muster")
			s.Screen(pane, "alpha")
			r.Start("beta")
			r.Event("PermissionRequest")
			s.Screen(pane, "beta", "needs you")
		})
	}
}

func TestSignalsRestoreTheTerminalAndLeaveNoSSH(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGHUP} {
		t.Run(signal.String(), func(t *testing.T) {
			s := rig.WithSSH(t)
			s.Write(s.Home+"/box.sh", `echo '{"version":1,"worktrees":[{"name":"far","sessions":[{"id":"s"}]}]}'; exec sleep 600`)
			pane := s.InShell(`sh -c 'echo $$ > ~/pid; exec muster --remote box'`)
			s.Screen(pane, "box:far")
			link := rig.SSHProcess(s)
			pid, _ := strconv.Atoi(strings.TrimSpace(s.Read(s.Home + "/pid")))
			s.Check(syscall.Kill(pid, signal))
			s.Restored(pane, "exit 0")
			rig.Equal(t, "ssh lives", link.PID == 0 || proc.Alive(link), false)
		})
	}
}

func TestAWatcherEndsWithItsReader(t *testing.T) {
	rig.Equal(t, "the output", stage.New(t).Run("sh", "-c", "muster status --json --watch | head -n 1"), `{"version":1,"worktrees":[]}`)
}

func TestHostileTextReachesTheScreenAsText(t *testing.T) {
	s := stage.New(t)
	side := rig.Dashboard(s)
	client := s.Attach("work")
	title := s.Format(side, "#{pane_title}")
	text, _ := json.Marshal("<" + strings.Join(stage.Hostile(), "") + ">")
	a := s.AgentInPane(stage.Claude, "work")
	a.Dir = s.Root + "/\x1b[31m\u202edir"
	s.Write(a.Dir+"/.git/HEAD", "ref: refs/heads/\x1b]2;owned\a\u009b\n")
	r := a.Launch("x", "t1")
	s.Write(r.Journal(), fmt.Sprintf(`{"type":"started","key":"k","label":%[1]s,"phase":%[1]s}`+"\n", text))
	a.Event("PermissionRequest", `"tool_name":"Bash","tool_input":{"command":`+string(text)+"}")
	screens := s.Screen(side, " dir ─", "Allow: <", "● <") +
		client.Screen("needs you in dir: Allow: <", "#(touch ran)#{pid}") + s.Run("muster", "status")
	if harm := stage.Harmful(strings.ReplaceAll(screens, "\n", "")); harm != "" {
		t.Errorf("%s in:\n%s", harm, screens)
	}
	rig.Equal(t, "the pane's title", s.Format(side, "#{pane_title}"), title)
	rig.Equal(t, "tmux's buffers", s.Tmux("list-buffers"), "")
	rig.Equal(t, "what ran", s.Run("find", s.Root, "-name", "ran"), "")
}
