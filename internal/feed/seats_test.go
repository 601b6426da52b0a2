package feed_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"muster/internal/board"
	"muster/internal/disk"
	"muster/internal/feed"
	"muster/internal/provider/all"
	"muster/internal/tmux"
	"muster/test/stage"
)

// follower is a running feed for a dashboard in a pane.
type follower struct {
	*stage.Stage
	latest atomic.Pointer[board.Snapshot]
	stop   func()
}

func follow(s *stage.Stage, pane string) *follower {
	s.T.Setenv("TMUX", s.Socket+","+s.Format("work:", "#{pid}")+",0")
	s.T.Setenv("TMUX_PANE", pane)
	source := feed.New(s.Store, all.Providers()).HooksOnly().FollowUser(tmux.Here(""))
	f := &follower{Stage: s}
	f.latest.Store(&board.Snapshot{})
	ctx, cancel := context.WithCancel(s.T.Context())
	var running sync.WaitGroup
	running.Go(func() { _ = source.Run(ctx, func(b board.Snapshot) { f.latest.Store(&b) }) })
	f.stop = func() {
		cancel()
		running.Wait()
	}
	s.T.Cleanup(f.stop)
	return f
}

// seats waits until the sessions' seats read as wanted. A star marks the user's.
func (f *follower) seats(want string) {
	f.T.Helper()
	f.Settles(func() string {
		var seats []string
		for _, session := range f.latest.Load().Sessions() {
			text := strings.TrimSpace(session.Seat.Window + " " + session.Seat.Name)
			if session.Seat.Here {
				text += "*"
			}
			seats = append(seats, text)
		}
		if got := strings.Join(seats, ", "); got != want {
			return fmt.Sprintf("the seats are %q, want %q", got, want)
		}
		return ""
	})
}

func TestSeatsFollowTheUserAndTheWindows(t *testing.T) {
	s := stage.New(t)
	client := s.Attach("work")
	hooks := func() string { return s.Tmux("show-hooks", "-g") + s.Tmux("show-hooks", "-gw") }
	before := hooks()
	first := s.AgentInPane(stage.Claude, "work")
	first.Event("UserPromptSubmit")
	side := s.Tmux("split-window", "-d", "-P", "-F", "#{pane_id}", "-t", first.Pane, "cat")
	f := follow(s, side)
	other := follow(s, side)
	f.seats("work:1")

	second := s.AgentInPane(stage.Claude, "work")
	second.Event("UserPromptSubmit")
	f.seats("work:1, work:2")
	s.Tmux("select-window", "-t", second.Pane)
	f.seats("work:1, work:2*")
	other.seats("work:1, work:2*")
	other.stop()

	s.Tmux("select-window", "-t", first.Pane, ";", "select-pane", "-t", side)
	f.seats("work:1*, work:2")
	s.Tmux("rename-window", "-t", second.Pane, "payments")
	f.seats("work:1*, work:2 payments")
	s.Tmux("move-window", "-d", "-s", second.Pane, "-t", "work:7")
	s.Tmux("rename-session", "-t", "work", "play")
	f.seats("play:1*, play:7 payments")
	s.Tmux("detach-client", "-t", client.Name)
	f.seats("play:1, play:7 payments")

	f.stop()
	if after := hooks(); after != before {
		t.Errorf("hooks are left:\n%s", after)
	}
}

func TestAKilledDashboardsHooksGoAtTheNextMove(t *testing.T) {
	s := stage.New(t)
	before := s.Tmux("show-hooks", "-g")
	file := s.Root + "/it's #{pid} $HOME"
	s.Check(tmux.Tmux{Socket: s.Socket}.AwaitMove(tmux.Asker{}, file))
	s.Tmux("new-window", "cat")
	s.Until("the file is written", func() bool { return disk.Stat(file).Exists() })
	if after := s.Tmux("show-hooks", "-g"); after != before {
		t.Errorf("hooks are left:\n%s", after)
	}
}

func TestANameThatTmuxChoosesIsNoMove(t *testing.T) {
	s := stage.New(t)
	pane := s.Tmux("new-window", "-d", "-P", "-F", "#{pane_id}", "/bin/sh")
	named := func(name string) {
		s.Until("the window is named "+name, func() bool { return s.Format(pane, "#{window_name}") == name })
	}
	awaits := func() bool { return strings.Contains(s.Tmux("show-hooks", "-gw", "window-renamed"), "[7310]") }
	s.Check(tmux.Tmux{Socket: s.Socket}.AwaitMove(tmux.Asker{}, s.Root+"/move"))
	s.Tmux("send-keys", "-t", pane, "cat", "Enter")
	s.Until("cat runs", func() bool { return s.Format(pane, "#{pane_current_command}") == "cat" })
	s.Tmux("send-keys", "-t", pane, "Enter")
	named("cat")
	if !awaits() {
		t.Error("a program that started in a window counted as a move")
	}
	s.Tmux("rename-window", "-t", pane, "api")
	s.Until("the user's own name counts", func() bool { return !awaits() })
}
