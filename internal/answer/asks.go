package answer

import (
	"cmp"
	"context"
	"slices"
	"time"

	"muster/internal/board"
	"muster/internal/detail"
	"muster/internal/session"
	"muster/internal/store"
	"muster/internal/text"
)

const whyPartial = "muster cannot show all of this request, so only the pane can answer it."

// Asks implements board.Desk.
func (d Desk) Asks(s board.Subject) []board.Ask {
	var open []live
	why := d.whyNot(s)
	if s.Session.AtOwnDialog() {
		why = "This dialog is the agent's own, so only its pane can answer it."
	}
	if why == "" && s.Session.State != session.Exited {
		ctx, cancel := context.WithTimeout(context.Background(), serverPatience)
		defer cancel()
		var err error
		if open, err = d.live(ctx, s.Session); err != nil {
			why = "muster cannot reach this agent: " + text.Line(err.Error()) + "."
		}
	}
	var answerable, others []board.Ask
	for _, request := range open {
		switch ask := offered(s.Session, request); {
		case !s.Covers(request.Agent):
		case ask.Answerable():
			answerable = append(answerable, ask)
		default:
			others = append(others, ask)
		}
	}
	return slices.Concat(answerable, others, d.outOfReach(s, open, why))
}

// offered makes a live request fit for the screen.
func offered(session *board.Session, request live) board.Ask {
	ask := board.Ask{OpenRequest: request.Request.Harmless(), Why: text.Line(request.Why), NoReason: request.NoReason}
	ask.Agent = detail.AskerLabel(session, request.Agent)
	if ask.Partial {
		ask.Why = cmp.Or(ask.Why, whyPartial)
	}
	if ask.Why == "" {
		ask.Key = request.key(session.ID)
	}
	return ask
}

// outOfReach returns the requests that the board knows of, and that are neither among open nor answered.
// They are read from transcripts, which may have found the wrong call, so none has a key.
func (d Desk) outOfReach(s board.Subject, open []live, why string) (asks []board.Ask) {
	add := func(agent string, requests ...board.OpenRequest) {
		for _, request := range requests {
			asks = append(asks, board.Ask{OpenRequest: request, Why: cmp.Or(why, d.whyNotLive(s.Session, agent))})
		}
	}
	reader := detail.Reader{Store: d.Store, Providers: d.Providers}
	var sent []store.Sent
	if s.Card.Host == "" {
		sent = d.Store.Answers(s.Session.ID)
	}
	for _, request := range s.Session.Requests {
		isLive := slices.ContainsFunc(open, func(l live) bool { return mayBe(request, l.Agent, l.ID) })
		// An agent says nothing of an approval until the call has ended.
		answered := slices.ContainsFunc(sent, func(a store.Sent) bool {
			return mayBe(request, a.Thread, a.RequestID) && a.At.After(request.At)
		})
		if s.Covers(request.Agent) && !isLive && !answered {
			add(request.Agent, reader.Request(s.Session, request)...)
		}
	}
	if questions := groupQuestions(s); len(questions) > 0 {
		return append(asks, questions...)
	}
	if len(s.Session.Requests)+len(open) > 0 || !s.State().NeedsUser() || justAnswered(sent) {
		return asks
	}
	// The row waits, and no hook has said for what.
	whole := reader.Read(s)
	if len(whole.Requests) == 0 {
		whole.Requests = []board.OpenRequest{{State: whole.State, Text: whole.Preview, Partial: true}}
	}
	add("", whole.Requests...)
	return asks
}

// groupQuestions returns what the row's waiting groups ask. No request stands behind those.
func groupQuestions(s board.Subject) (asks []board.Ask) {
	const why = "The group waits for your answer, which r sends to its parent."
	for _, g := range s.Session.Groups {
		if g.Asks() && s.Agent == nil && (s.Group == nil || s.Group.ID == g.ID) {
			question := board.OpenRequest{State: session.Waiting, Agent: g.Name,
				Text: cmp.Or(g.WholeProgress, g.Progress, "(no question given)")}
			asks = append(asks, board.Ask{OpenRequest: question, Why: why})
		}
	}
	return asks
}

// justAnswered covers the moment for which a row still waits after its answer.
func justAnswered(sent []store.Sent) bool {
	return len(sent) > 0 && time.Since(sent[len(sent)-1].At).Abs() < time.Second
}

// mayBe reports whether a record's request can be the one with that asker and id.
func mayBe(request session.Request, agent, id string) bool {
	if request.ID != "" && id != "" {
		return request.ID == id
	}
	return request.Agent == agent
}

func (d Desk) whyNotLive(session *board.Session, agent string) string {
	if holder := d.Providers.Get(session.Provider).Holder; holder != nil {
		return holder.WhyNotHeld(session, agent)
	}
	return "The agent does not offer this request outside its pane, or it has been answered there."
}
