package model

import (
	"cmp"
	"errors"
	"sync/atomic"
	"time"

	tea "charm.land/bubbletea/v2"

	"muster/internal/board"
)

// sendAfter is too short to notice, and long enough to tell y from the start of "yes" in a paste that the terminal does not mark.
const sendAfter = 30 * time.Millisecond

// delivery is an answer on its way. Whoever claims it first either sends it or holds it back.
type delivery struct{ claimed atomic.Bool }

// sentMsg is how a delivery ended. Its news is said in whatever mode the dashboard is by then.
type sentMsg struct {
	delivery *delivery
	news     Say
	err      error
}

// send binds an answer to the request that is on the screen.
func (a *answering) send(m *Model, answer board.Answer) tea.Cmd {
	d := &delivery{}
	a.sending = d
	desk, subject, ask := m.Desk, a.subject, a.form.Ask
	return tea.Tick(sendAfter, func(time.Time) tea.Msg {
		if d.claimed.Swap(true) {
			return nil
		}
		err := desk.Send(subject, ask, answer)
		return sentMsg{delivery: d, news: news(subject, ask, answer, err), err: err}
	})
}

// holdBack stops an answer that has not yet left.
func (a *answering) holdBack() {
	if a.sending != nil && !a.sending.claimed.Swap(true) {
		a.sending = nil
	}
}

// news says "sent" and no more, since the agent's own dialog may have been answered first.
func news(s board.Subject, ask board.Ask, answer board.Answer, err error) Say {
	what := "Denial"
	switch {
	case errors.Is(err, board.ErrRequestGone):
		return requestHasGone + " Nothing was sent."
	case err != nil:
		return cannot("answer", err)
	case len(answer.Replies) > 0:
		what = "Answer"
	case answer.Allow:
		what = "Approval"
	}
	return Say(what + " sent to " + cmp.Or(ask.Agent, s.Summary().Title, string(s.Session.Provider)) + ".")
}

// delivered moves on, unless the answer could not be sent: then the form stays, with all that was typed.
func (a *answering) delivered(m *Model, err error) tea.Cmd {
	a.sending = nil
	if err != nil && !errors.Is(err, board.ErrRequestGone) {
		return nil
	}
	if err == nil {
		a.sent = append(a.sent, a.form.Ask.Key)
	}
	a.form = nil
	return a.readNext(m)
}
