package opencode

import (
	"cmp"
	"maps"
	"slices"

	"muster/internal/session"
)

// leftWorking is the type of a subagent that is really a thread of its own, which the user left working.
const leftWorking = "thread"

// memory is what a record keeps for opencode alone: what fellIdle would mean now, for the lead and for each subagent.
type memory struct {
	Lead      session.State            `json:"rest,omitempty"`
	Subagents map[string]session.State `json:"subagent_rest,omitempty"`
	// Commands are the latest, which may yet ask.
	Commands []command `json:"commands,omitempty"`
}

// Fold implements Spec.Fold.
func (Provider) Fold(r *session.Record, e session.Event) {
	m := session.Unpack[memory](r.Private)
	if m.Subagents == nil {
		m.Subagents = map[string]session.State{}
	}
	if m.route(r, &e) {
		m.fold(r, e, session.Unpack[news](e.Private))
	}
	maps.DeleteFunc(m.Subagents, func(id string, state session.State) bool { return state == "" || r.Subagent(id) == nil })
	r.Private = session.Pack(m)
}

func (m *memory) fold(r *session.Record, e session.Event, n news) {
	e.Text = cmp.Or(m.noteCommand(n.Command), e.Text)
	if e.Agent != "" {
		m.Subagents[e.Agent] = cmp.Or(n.IdleMeans, m.Subagents[e.Agent])
		if e.Kind == fellIdle {
			e.Kind = session.Finished
			e.State = cmp.Or(m.Subagents[e.Agent], session.Done)
		}
		r.Apply(e)
		return
	}
	if !session.Late(e.At, r.UpdatedAt) {
		m.Lead = cmp.Or(n.IdleMeans, m.Lead)
	}
	switch {
	case e.Kind == fellIdle && r.Turn == session.Working:
		e.Kind = session.Finished
		e.State = cmp.Or(m.Lead, session.Done)
	case e.Kind == fellIdle:
		e.Kind = session.Noted
	}
	if e.Kind == session.Finished {
		// The last words came in an event of their own.
		e.Text = cmp.Or(e.Text, r.Preview)
	}
	r.Apply(e)
}

// noteCommand remembers a command that begins. For a request it returns how that reads, if its command is known.
func (m *memory) noteCommand(c command) string {
	const mostCommands = 8
	if c.Request != "" {
		m.Commands = session.Newest(append(m.Commands, c), mostCommands)
		return ""
	}
	for _, begun := range slices.Backward(m.Commands) {
		if c.Call != "" && begun.Call == c.Call {
			return begun.Request
		}
	}
	return ""
}

// route decides whose event it is, since one process runs several threads. The one
// that was prompted last leads, and the others count as its subagents while they
// work. It reports false for news of a thread that is not on the board.
func (m *memory) route(r *session.Record, e *session.Event) bool {
	if e.Agent != "" || e.Thread == "" || e.Thread == r.Thread {
		return true
	}
	subagent := r.Subagent(e.Thread)
	chosenByUser := e.Kind == session.Prompted || e.Kind == session.Switched
	switch {
	case subagent != nil && (subagent.Type != leftWorking || !chosenByUser):
		e.Agent = e.Thread
	case chosenByUser || e.Kind == session.Started || e.Kind == session.Asked || r.Thread == "":
		m.changeLead(r, e)
	default:
		return false
	}
	return true
}

// changeLead makes the event's thread the lead, and the old lead a subagent if it still works.
func (m *memory) changeLead(r *session.Record, e *session.Event) {
	for i := range r.Requests {
		switch request := &r.Requests[i]; request.Agent {
		case "":
			request.Agent = r.Thread
		case e.Thread:
			request.Agent = ""
		}
	}
	if s := r.Subagent(e.Thread); s != nil {
		e.Title = s.Label
		r.RemoveSubagent(e.Thread)
	}
	if r.Turn == session.Working {
		r.AddSubagent(session.Subagent{ID: r.Thread, Type: leftWorking, Label: cmp.Or(r.Title, "another session")}, r.TurnAt)
		m.Subagents[r.Thread] = m.Lead
	}
	if r.Turn != "" {
		r.Turn = session.Idle
	}
	m.Lead = ""
}
