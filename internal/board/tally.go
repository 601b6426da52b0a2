package board

import (
	"muster/internal/session"
)

// Tally counts agents by state. Blocked includes those with a question open.
type Tally struct {
	Total   int `json:"total"`
	Done    int `json:"done"`
	Working int `json:"working,omitempty"`
	Blocked int `json:"blocked,omitempty"`
	Queued  int `json:"queued,omitempty"`
	Failed  int `json:"failed,omitempty"`
	Stopped int `json:"stopped,omitempty"`
	// Denied counts the tasks that were refused something, whatever their states.
	Denied int `json:"denied,omitempty"`
}

// Count tallies agents.
func Count(agents []*Agent) Tally {
	var t Tally
	for _, a := range agents {
		t.Add(a.State)
		if a.Denied > 0 {
			t.Denied++
		}
	}
	return t
}

// Add counts one more agent.
func (t *Tally) Add(s session.State) {
	t.Total++
	switch s {
	case session.Done:
		t.Done++
	case session.Working:
		t.Working++
	case session.Blocked, session.Waiting:
		t.Blocked++
	case session.Queued:
		t.Queued++
	case session.Failed:
		t.Failed++
	case session.Stopped:
		t.Stopped++
	}
}

// Live is the number of agents that have yet to end.
func (t Tally) Live() int { return t.Working + t.Blocked + t.Queued }
