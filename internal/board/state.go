// Package board holds the types that muster's parts share, the rules that roll
// states up, and the pure join of everything known into one Snapshot.
//
// Record.Apply folds an Event into a session's Record. Join turns Facts, which are
// the records with all that was found out about them, into a Snapshot. TaskGroups
// derives the groups of delegated tasks. Text makes an agent's words harmless.
package board

// State is what a session, group or agent is doing.
type State string

// The states. Idle and Exited apply to sessions only.
const (
	Blocked State = "blocked"
	Waiting State = "waiting"
	Working State = "working"
	Queued  State = "queued"
	Failed  State = "failed"
	Stopped State = "stopped"
	Done    State = "done"
	Idle    State = "idle"
	Exited  State = "exited"
	Unknown State = "unknown"
)

// NeedsUser reports whether nothing moves until a person answers.
func (s State) NeedsUser() bool { return s == Blocked || s == Waiting }

// Live reports whether the work has yet to end.
func (s State) Live() bool { return s == Working || s == Queued || s.NeedsUser() }

// Provider names a kind of agent by its command.
type Provider string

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
func (t *Tally) Add(s State) {
	t.Total++
	switch s {
	case Done:
		t.Done++
	case Working:
		t.Working++
	case Blocked, Waiting:
		t.Blocked++
	case Queued:
		t.Queued++
	case Failed:
		t.Failed++
	case Stopped:
		t.Stopped++
	}
}

// Live is the number of agents that have yet to end.
func (t Tally) Live() int { return t.Working + t.Blocked + t.Queued }
