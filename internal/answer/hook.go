package answer

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"muster/hookrecv"
	"muster/internal/board"
	"muster/internal/config"
	"muster/internal/proc"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/socket"
	"muster/internal/store"
)

// checkEvery is how long a hook can outlive its request.
const checkEvery = 100 * time.Millisecond

// Hook is the waiting side.
type Hook struct {
	Store     store.Store
	Providers provider.Set
}

// Wait holds the request in a payload, if it is one to wait for, and writes the decision once a dashboard answers.
// It returns with nothing written when ctx, the request, the agent or this process's parent ends.
func (h Hook) Wait(ctx context.Context, from session.Origin, payload []byte, decision io.Writer) error {
	parent := os.Getppid()
	holder := h.Providers.Get(from.Provider).Holder
	if holder == nil {
		return fmt.Errorf("%s has no waiting hook", from.Provider)
	}
	if !config.Answers() || h.Providers.TaskOf(from.Process.PID) != "" {
		return nil
	}
	held, err := holder.Hold(payload, from)
	if held == nil || err != nil {
		return err
	}
	w := &wait{Hook: h, held: held, agent: from.Process, parent: parent, decision: decision}
	w.offer = offer{Asked: held.Asked, Session: from.SessionOf(held.Thread), Token: rand.Text()}
	if w.offer.Request.At.IsZero() {
		w.offer.Request.At = time.Now().UTC()
	}
	if shown := w.offer.Request.Harmless(); shown.Partial {
		w.offer.Request = shown
	}
	if err := w.run(ctx); err != nil || !w.decided || held.Settled == nil {
		return err
	}
	// The agent reads the decision when this process ends, so its own events come later.
	held.Settled.At = time.Now().UTC()
	recorder := hookrecv.Recorder{Store: h.Store, Providers: h.Providers}
	return recorder.Record(from, []session.Event{*held.Settled}, checkEvery)
}

// wait is one request that is being held.
type wait struct {
	Hook
	held     *provider.Held
	offer    offer
	agent    proc.Process
	parent   int
	decision io.Writer

	// mu guards over and the calls of held. It is kept from a verdict to its receipt, so that the process ends after both.
	mu   sync.Mutex
	over bool
	// decided means that it is over because a decision was written.
	decided bool
}

func (w *wait) run(ctx context.Context) error {
	listener, err := socket.Listen(w.Store, w.offer.Session)
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()
	ctx, end := context.WithCancel(ctx)
	defer end()
	go func() {
		defer end()
		socket.Accept(listener, func(l socket.Link) { w.serve(ctx, l, end) })
	}()
	for w.stillOpen(ctx) {
		select {
		case <-ctx.Done():
		case <-time.After(checkEvery):
		}
	}
	return nil
}

func (w *wait) stillOpen(ctx context.Context) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.check(ctx)
}

// check reports whether the request is open. Once it is not, it never is again. The caller holds mu.
func (w *wait) check(ctx context.Context) bool {
	// An agent that ends its hook may signal only the shell above this process.
	abandoned := ctx.Err() != nil || os.Getppid() != w.parent || !proc.StillAlive(w.agent)
	w.over = w.over || abandoned || w.held.Open != nil && !w.held.Open()
	return !w.over
}

// serve makes one exchange, and calls end if the request is over after it.
func (w *wait) serve(ctx context.Context, l socket.Link, end func()) {
	var v verdict
	if !w.stillOpen(ctx) || l.Send(w.offer) != nil || l.Receive(&v) != nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	var r receipt
	if !w.check(ctx) || v.Token != w.offer.Token {
		r.Gone = true
	} else if err := w.decide(l, v.Answer); err != nil {
		r.Refusal = err.Error()
	}
	_ = l.Send(r) // The dashboard may have gone, and its answer stands.
	if w.over {
		end()
	}
}

// decide writes the decision, unless the answer or its sender will not do.
func (w *wait) decide(l socket.Link, a board.Answer) error {
	if err := l.FromPerson(w.Providers, w.Store, w.agent); err != nil {
		return err
	}
	if !config.Answers() || w.offer.Why != "" || w.offer.Request.Partial {
		return errors.New("only the agent's pane can answer this")
	}
	if err := a.Fits(w.offer.Request); err != nil {
		return err
	}
	text, err := w.held.Decision(a)
	if err != nil {
		return err
	}
	w.over, w.decided = true, true
	_, err = w.decision.Write(text)
	return err
}
