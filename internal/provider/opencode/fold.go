package opencode

import (
	"cmp"
	"maps"

	"muster/internal/board"
)

// leftWorking is the type of a subagent that is really a thread of its own, which the user left working.
const leftWorking = "thread"

// memory is what a record keeps for opencode alone: what fellIdle would mean now, for the lead and for each subagent.
type memory struct {
	Lead      board.State            `json:"rest,omitempty"`
	Subagents map[string]board.State `json:"subagent_rest,omitempty"`
}

// Fold implements provider.Folder.
func (Provider) Fold(r *board.Record, e board.Event) {
	m := board.Unpack[memory](r.Private)
	if m.Subagents == nil {
		m.Subagents = map[string]board.State{}
	}
	if m.route(r, &e) {
		m.fold(r, e, board.Unpack[news](e.Private))
	}
	maps.DeleteFunc(m.Subagents, func(id string, state board.State) bool { return state == "" || r.Subagent(id) == nil })
	r.Private = board.Pack(m)
}

func (m *memory) fold(r *board.Record, e board.Event, n news) {
	if e.Agent != "" {
		m.Subagents[e.Agent] = cmp.Or(n.IdleMeans, m.Subagents[e.Agent])
		if e.Kind == fellIdle {
			e.Kind = board.Finished
			e.State = cmp.Or(m.Subagents[e.Agent], board.Done)
		}
		r.Apply(e)
		return
	}
	if !board.Late(e.At, r.UpdatedAt) {
		m.Lead = cmp.Or(n.IdleMeans, m.Lead)
	}
	switch {
	case e.Kind == fellIdle && r.Turn == board.Working:
		e.Kind = board.Finished
		e.State = cmp.Or(m.Lead, board.Done)
	case e.Kind == fellIdle:
		e.Kind = board.Noted
	}
	if e.Kind == board.Finished {
		// The last words came in an event of their own.
		e.Text = cmp.Or(e.Text, r.Preview)
	}
	r.Apply(e)
}

// route decides whose event it is, since one process runs several threads. The one
// that was prompted last leads, and the others count as its subagents while they
// work. It reports false for news of a thread that is not on the board.
func (m *memory) route(r *board.Record, e *board.Event) bool {
	if e.Agent != "" || e.Thread == "" || e.Thread == r.Thread {
		return true
	}
	subagent := r.Subagent(e.Thread)
	chosenByUser := e.Kind == board.Prompted || e.Kind == board.Switched
	switch {
	case subagent != nil && (subagent.Type != leftWorking || !chosenByUser):
		e.Agent = e.Thread
	case chosenByUser || e.Kind == board.Started || e.Kind == board.Asked || r.Thread == "":
		m.changeLead(r, e)
	default:
		return false
	}
	return true
}

// changeLead makes the event's thread the lead, and the old lead a subagent if it still works.
func (m *memory) changeLead(r *board.Record, e *board.Event) {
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
	if r.Turn == board.Working {
		r.AddSubagent(board.Subagent{ID: r.Thread, Type: leftWorking, Label: cmp.Or(r.Title, "another session")}, r.TurnAt)
		m.Subagents[r.Thread] = m.Lead
	}
	if r.Turn != "" {
		r.Turn = board.Idle
	}
	m.Lead = ""
}
