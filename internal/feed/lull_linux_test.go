package feed_test

import (
	"os"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"muster/internal/board"
	"muster/internal/feed"
	"muster/internal/provider/all"
	"muster/internal/stage"
	"muster/internal/store"
	"muster/internal/vigil"
)

// restingAgent has finished a turn, in a pane and a repository.
func restingAgent(t *testing.T) *stage.Agent {
	a := stage.New(t).AgentInPane(stage.Claude, "work")
	a.Dir = a.Root + "/checkout"
	a.Write(a.Dir+"/.git/HEAD", "ref: refs/heads/main\n")
	a.Says("idle", "")
	a.Event("SessionStart")
	a.Event("UserPromptSubmit", `"prompt":"Go"`)
	a.Event("Stop")
	return a
}

func TestALullEndsAtAnythingThatACheckWouldFind(t *testing.T) {
	for name, change := range map[string]func(*stage.Agent){
		"an exit":      func(a *stage.Agent) { a.Kill() },
		"a suspension": func(a *stage.Agent) { a.Check(syscall.Kill(a.Process.PID, syscall.SIGSTOP)) },
		"a checkout": func(a *stage.Agent) {
			a.Write(a.Root+"/HEAD.lock", "ref: refs/heads/other\n")
			a.Check(os.Rename(a.Root+"/HEAD.lock", a.Dir+"/.git/HEAD"))
		},
		"a first commit": func(a *stage.Agent) { a.Write(a.Dir+"/.git/logs/HEAD", "commit\n") },
		"a transcript":   func(a *stage.Agent) { a.Append(recordOf(a).Transcript(), "{}\n") },
		"a status line":  func(a *stage.Agent) { a.Write(a.Store.FiguresPath(a.Provider, a.Thread), "{}") },
		"a parked event": func(a *stage.Agent) { a.Write(a.Store.Path(store.Pending, "event"), "{}") },
		"a first team":   func(a *stage.Agent) { a.Write(a.Origin.Home+"/teams/one/config.json", "{}") },
	} {
		t.Run(name, func(t *testing.T) {
			a := restingAgent(t)
			a.Write(recordOf(a).Transcript(), "")
			for _, area := range []store.Area{store.Pending, store.Figures, store.Dismissed, store.Visits} {
				a.Check(os.MkdirAll(a.Store.Dir(area), 0o700))
			}
			f := feed.New(a.Store, all.Providers())
			f.Once()
			v, err := f.KeepVigil()
			a.Check(err)
			defer v.Close()
			if f.Once(); v.Disturbed() || !f.AtRest() {
				t.Fatal("the board is not at rest before the change")
			}
			change(a)
			a.Until("the vigil is disturbed", v.Disturbed)
		})
	}
}

func TestAWaitingVigilWakesAtOnce(t *testing.T) {
	for name, cause := range map[string]func(*stage.Agent, *vigil.Vigil){
		"an exit":  func(a *stage.Agent, _ *vigil.Vigil) { a.Kill() },
		"a change": func(a *stage.Agent, _ *vigil.Vigil) { a.Write(a.Dir+"/.git/HEAD", "ref: refs/heads/other\n") },
		"its end":  func(_ *stage.Agent, v *vigil.Vigil) { v.Close() },
	} {
		t.Run(name, func(t *testing.T) {
			a := restingAgent(t)
			f := feed.New(a.Store, all.Providers())
			f.Once()
			v, err := f.KeepVigil()
			a.Check(err)
			defer v.Close()
			var woke atomic.Bool
			go func() {
				v.Await(time.Hour)
				woke.Store(true)
			}()
			if f.Once(); woke.Load() {
				t.Fatal("it woke for nothing")
			}
			cause(a, v)
			a.Until("it wakes", woke.Load)
		})
	}
}

func recordOf(a *stage.Agent) *board.Record {
	record, err := store.Read[board.Record](a.Store.Path(store.Sessions, a.SessionOf(a.Thread)))
	a.Check(err)
	return record
}

func TestALullEndsWhenThePaneOfAnExitedAgentCloses(t *testing.T) {
	a := restingAgent(t)
	f := feed.New(a.Store, all.Providers())
	f.Once()
	a.Kill()
	f.Once()
	v, err := f.KeepVigil()
	a.Check(err)
	defer v.Close()
	if v.Disturbed() {
		t.Fatal("disturbed already")
	}
	a.Tmux("kill-pane", "-t", a.Pane)
	a.Until("the vigil is disturbed", v.Disturbed)
}

func TestNoLullWhileWorkGoesOnOrTitlesMustBeRead(t *testing.T) {
	for name, begin := range map[string]func(*stage.Agent){
		"a turn": func(a *stage.Agent) {
			a.Event("UserPromptSubmit", `"prompt":"More"`)
			a.Says("busy", "")
		},
		"a thread without a pane": func(a *stage.Agent) { a.CodexDaemon().Event("SessionStart") },
	} {
		t.Run(name, func(t *testing.T) {
			a := restingAgent(t)
			begin(a)
			f := feed.New(a.Store, all.Providers())
			f.Once()
			if f.Once(); f.AtRest() {
				t.Error("at rest")
			}
		})
	}
}

func TestARunningFeedFallsIntoALullAndComesOut(t *testing.T) {
	a := restingAgent(t)
	f := feed.New(a.Store, all.Providers()).CheckEvery(10 * time.Millisecond)
	newest := a.Follow(f, func(board.Snapshot) {})
	a.Until("checks are left out", f.Skipping)
	a.Write(a.Dir+"/.git/HEAD", "ref: refs/heads/other\n")
	a.Until("the branch shows", func() bool { return newest().Cards[0].Branch == "other" })
	a.Until("checks are left out again", f.Skipping)
}
