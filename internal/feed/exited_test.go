package feed_test

import (
	"testing"
	"time"

	"muster/hookrecv"
	"muster/internal/board"
	"muster/internal/proc"
	"muster/internal/provider/all"
	"muster/internal/session"
	"muster/internal/store"
	"muster/test/stage"
)

// leftBehind describes the exited rows of a board.
func leftBehind(b board.Snapshot) (text string) {
	for _, s := range b.Sessions() {
		if s.State == session.Exited && s.Unseen && s.Pane != "" {
			text += string(s.Outcome) + ":" + s.Note + ":" + s.Preview
		}
	}
	return text
}

func leaves(s *stage.Stage, b func() board.Snapshot, want string) {
	s.T.Helper()
	s.Settles(func() string {
		if got := leftBehind(b()); got != want {
			return "left behind: " + got + ", want " + want
		}
		return ""
	})
}

func TestWhatAnExitedAgentLeaves(t *testing.T) {
	const died = "failed:died mid-turn:"
	answer := func(a *stage.Agent) { a.Event("Stop", `"last_assistant_message":"All good"`) }
	end := func(a *stage.Agent, reason string) { a.Event("SessionEnd", `"reason":"`+reason+`"`) }
	visit := func(a *stage.Agent) {
		a.Check(a.Store.SaveVisit(board.Visit{Pane: a.Board().Cards[0].Sessions[0].Location(), At: time.Now()}))
	}
	tests := []struct {
		name       string
		beforeExit func(*stage.Agent)
		want       string
	}{
		{"killed in mid-turn", func(*stage.Agent) {}, died},
		{"terminated in mid-turn", func(a *stage.Agent) { end(a, "other") }, died},
		{"killed after a visit", visit, died},
		{"quit in mid-turn", func(a *stage.Agent) { end(a, "prompt_input_exit") }, ""},
		{"killed after an interrupt", func(a *stage.Agent) { time.Sleep(time.Millisecond); a.Says("idle", "") }, ""},
		{"killed while its run goes on", func(a *stage.Agent) { a.Event("Stop"); a.Launch("sweep", "t1").Start("one") }, died},
		{"an unseen result", func(a *stage.Agent) { answer(a); end(a, "other") }, "done::All good"},
		{"a seen result", func(a *stage.Agent) { answer(a); visit(a); end(a, "other") }, ""},
		{"quit after a result", func(a *stage.Agent) { answer(a); end(a, "prompt_input_exit") }, ""},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			s := stage.New(t)
			a := s.AgentInPane(stage.Claude, "work")
			a.Event("SessionStart", `"source":"startup"`)
			a.Event("UserPromptSubmit")
			test.beforeExit(a)
			a.Kill()
			equal(t, "what is left", leftBehind(s.Board()), test.want)
			equal(t, "what a second look finds", leftBehind(s.Board()), test.want)
		})
	}
}

func TestADeadAgentsRowGoes(t *testing.T) {
	ways := map[string]func(*stage.Agent, *board.Session){
		"visited": func(a *stage.Agent, row *board.Session) {
			a.Check(a.Store.SaveVisit(board.Visit{Pane: row.Location(), At: time.Now()}))
		},
		"closed":    func(a *stage.Agent, _ *board.Session) { a.Tmux("kill-pane", "-t", a.Pane) },
		"dismissed": func(a *stage.Agent, row *board.Session) { a.Check(a.Store.Dismiss(row.Dismissals())) },
		"resumed elsewhere": func(a *stage.Agent, _ *board.Session) {
			next := a.AgentInPane(stage.Claude, "work")
			next.Thread = a.Thread
			next.Event("SessionStart", `"source":"resume"`)
		},
		"reused": func(a *stage.Agent, _ *board.Session) {
			// The pane's own process stands for the next agent.
			record, err := store.Read[session.Record](a.Store.Path(store.Sessions, a.SessionOf(a.Thread)))
			a.Check(err)
			a.Adopt(stage.Claude, record.Above[0].PID, a.Pane).Event("SessionStart", `"source":"startup"`)
		},
	}
	for name, way := range ways {
		t.Run(name, func(t *testing.T) {
			s := stage.New(t)
			a := s.AgentInPane(stage.Claude, "work")
			a.Event("UserPromptSubmit")
			live := s.Watch()
			a.Kill()
			leaves(s, live, "failed:died mid-turn:")
			way(a, live().Cards[0].Sessions[0])
			leaves(s, live, "")
			leaves(s, s.Board, "")
		})
	}
}

func TestASweepKeepsAnUnseenDeath(t *testing.T) {
	s := stage.New(t)
	a := s.AgentInPane(stage.Claude, "work")
	a.Event("UserPromptSubmit")
	a.Kill()
	s.Agent(stage.Claude).Event("UserPromptSubmit") // The latest record stays in any case.
	hookrecv.Sweep(s.Store, time.Now().Add(time.Hour))
	equal(t, "what is left", leftBehind(s.Board()), "failed:died mid-turn:")
}

// nestedIn records a finished agent that has exited, and had run under another.
func nestedIn(outer *stage.Agent, provider session.Provider) {
	inner := outer.Agent(provider)
	inner.Event("UserPromptSubmit")
	inner.Event("Stop", `"last_assistant_message":"Inner"`)
	inner.Kill()
	above := append([]proc.Process{outer.Process}, all.Providers().Ancestors(outer.Process)...)
	path := outer.Store.Path(store.Sessions, inner.SessionOf(inner.Thread))
	outer.Check(store.Update(outer.Store, path, func(r *session.Record) { r.Above = above }))
}

func TestASweepTakesNoNestedAgentForItsPanesLast(t *testing.T) {
	for name, c := range map[string]struct {
		inner      session.Provider
		beforeExit func(*stage.Agent)
		want       string
	}{
		"the outer one died": {stage.Claude, func(*stage.Agent) {}, "failed:died mid-turn:"},
		"the outer one quit": {stage.Codex, func(a *stage.Agent) { a.Event("SessionEnd", `"reason":"prompt_input_exit"`) }, ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := stage.New(t)
			outer := s.AgentInPane(stage.Claude, "work")
			outer.Event("UserPromptSubmit")
			nestedIn(outer, c.inner)
			c.beforeExit(outer)
			outer.Kill()
			s.Agent(stage.Claude).Event("UserPromptSubmit") // The latest record stays in any case.
			equal(t, "what is left", leftBehind(s.Board()), c.want)
			hookrecv.Sweep(s.Store, time.Now().Add(time.Hour))
			equal(t, "what is left after a sweep", leftBehind(s.Board()), c.want)
		})
	}
}
