package demo

import (
	"errors"

	"muster/internal/board"
	"muster/internal/ledger"
	"muster/internal/session"
	"muster/internal/store"
)

// World is what a dashboard can do to a story. It is a board.Desk that reaches no real agent.
type World struct {
	// Store is the story's own state directory.
	Store  store.Store
	player *player
	over   <-chan struct{}
}

// request is a permission that a lead waits for.
type request struct {
	ask board.Ask
	// then schedules what follows from the answer, which came at a time from the opening.
	then func(at int, allowed bool)
}

// ask makes a lead wait until the user has answered.
func (l lead) ask(at int, c call, then func(at int, allowed bool)) {
	l.transcript().begin(at, c)
	l.toolHook(at, "PermissionRequest", c)
	l.at(at, func() {
		open := board.OpenRequest{State: session.Blocked, Tool: c.tool(), Text: c.subject(), At: l.now}
		l.requests.Store(l.Thread, request{ask: board.Ask{OpenRequest: open, Key: c.id(), NoReason: true}, then: then})
	})
}

// Reaches implements board.Desk.
func (World) Reaches(board.Subject) bool { return true }

// Asks implements board.Desk.
func (w World) Asks(s board.Subject) []board.Ask {
	if open, asks := w.player.requests.Load(s.Session.Thread); asks {
		return []board.Ask{open.(request).ask}
	}
	return nil
}

// Send implements board.Desk.
func (w World) Send(s board.Subject, ask board.Ask, answer board.Answer) error {
	return w.cue(func(p *player) error {
		open, asks := p.requests.LoadAndDelete(s.Session.Thread)
		if !asks {
			return board.ErrRequestGone
		}
		open.(request).then(p.second()+1, answer.Allow)
		sent := board.SentAnswer{At: p.now, Request: ask.Tool + " " + ask.Text, Answer: "deny"}
		if answer.Allow {
			sent.Answer = "allow"
		}
		return p.store.AddAnswer(s.Session.ID, store.Sent{SentAnswer: sent})
	})
}

// Stop cancels delegated tasks. It signals no process.
func (w World) Stop(tasks []string) error {
	return w.cue(func(p *player) (faults error) {
		for _, id := range tasks {
			if l, t := ledger.Lookup(p.store, id); t != nil && t.Status.Active() {
				t.Status = ledger.TaskCancelled
				t.UpdatedAt = p.now
				t.EndedAt = p.now
				faults = errors.Join(faults, l.SaveTask(t))
			}
		}
		return faults
	})
}

// cue runs something between two beats, and waits for it.
func (w World) cue(act func(*player) error) error {
	result := make(chan error)
	select {
	case w.player.cues <- func() { result <- act(w.player) }:
		return <-result
	case <-w.over:
		return errors.New("the demo is over")
	}
}
