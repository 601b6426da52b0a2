package board

import (
	"cmp"
	"slices"
	"time"
)

// These keep a record small however long its session lasts, since every hook
// reads and rewrites it.
const (
	maxTranscripts = 16
	maxCalls       = 16
	maxLaunches    = 200
	maxChildren    = 64
	maxFailures    = 256
	// reorderWindow is how late a hook can be. An event older still than the
	// record means that the clock was set back, and it is believed.
	reorderWindow = 5 * time.Second
)

// Apply folds an event into the record.
func (r *Record) Apply(e Event) {
	if r.Turn == "" {
		r.StartedAt, r.Turn, r.Whole = e.At, Idle, e.Kind == Opened
	}
	if e.Peer && !r.route(&e) {
		return
	}
	if e.Call != "" {
		r.Calls = newest(append(r.Calls, Call{e.Call, e.Access}), maxCalls)
	}
	if e.Agent != "" {
		r.applyChild(e)
		return
	}
	if e.Launch != nil {
		r.launch(*e.Launch, e.At)
	}
	if e.Spawn != nil {
		r.spawn(*e.Spawn, e.At)
	}
	if late(e.At, r.UpdatedAt) {
		return
	}
	r.describe(e)
	r.applyLead(e)
	r.UpdatedAt = e.At
}

func late(event, known time.Time) bool {
	return event.Before(known) && known.Sub(event) < reorderWindow
}

func (r *Record) describe(e Event) {
	if e.Thread != "" && e.Thread != r.Thread {
		r.Thread, r.Title, r.Preview, r.Access = e.Thread, "", "", ""
	}
	if r.Thread != "" && !slices.Contains(r.Threads, r.Thread) {
		r.Threads = newest(append(r.Threads, r.Thread), maxTranscripts)
	}
	r.Access = cmp.Or(e.Access, r.Access)
	r.Dir, r.Model, r.Title = cmp.Or(e.Dir, r.Dir), cmp.Or(e.Model, r.Model), cmp.Or(e.Title, r.Title)
	r.TurnID, r.Rest = cmp.Or(e.TurnID, r.TurnID), cmp.Or(e.Rest, r.Rest)
	if e.Transcript != "" && e.Transcript != r.Transcript() {
		others := slices.DeleteFunc(r.Transcripts, func(path string) bool { return path == e.Transcript })
		r.Transcripts = newest(append(others, e.Transcript), maxTranscripts)
	}
}

func (r *Record) applyLead(e Event) {
	switch e.Kind {
	case Opened, Switched:
		r.Ended = false
		r.turn(Idle, e.At)
	case Closed:
		r.Ended = true
		r.TurnAt = e.At
	case Prompted:
		r.Access = e.Access
		r.Ended, r.Before, r.PromptAt = false, r.Turn, e.At
		r.Title, r.Preview = cmp.Or(r.Title, e.Text), ""
		r.Children = slices.DeleteFunc(r.Children, func(c Child) bool { return !c.State.Live() })
		r.turn(Working, e.At)
	case Notified:
		r.notified(e.Tasks, e.At)
		r.turn(Working, e.At)
	case Noted:
		if r.notified(e.Tasks, e.At); r.Turn == Working {
			r.Preview = cmp.Or(e.Text, r.Preview)
		}
	case Started, Progressed:
		r.Preview = cmp.Or(e.Text, r.Preview)
		r.turn(Working, e.At)
	case Asked:
		r.turn(Working, e.At)
		r.ask(e)
	case Answered:
		r.answered(e.AskID)
	case Rested:
		if r.Turn == Working {
			r.turn(cmp.Or(r.Rest, Done), e.At)
		}
	case Finished:
		if r.Spawns = nil; e.Text != "" || !e.Peer {
			r.Preview = e.Text
		}
		r.turn(e.State, e.At)
		if e.Listed {
			r.reconcile(e.Tasks, e.At)
		}
	case Compacted:
		if r.Turn == Working {
			r.turn(cmp.Or(r.Before, Idle), e.At)
		}
	}
}

// turn moves the lead on, which answers whatever it had asked.
func (r *Record) turn(state State, at time.Time) {
	r.answer("", state != Working)
	if state != r.Turn || r.TurnAt.IsZero() {
		r.Turn, r.TurnAt = state, at
	}
}

func (r *Record) ask(e Event) {
	r.Asks = newest(append(r.Asks, Ask{ID: e.AskID, Agent: e.Agent, State: e.State, Text: e.Text, At: e.At, Early: e.Early}), maxChildren)
}

// answer closes an agent's asks. Until it has ended, those with an id wait for their own answer.
func (r *Record) answer(agent string, ended bool) {
	r.Asks = slices.DeleteFunc(r.Asks, func(a Ask) bool { return a.Agent == agent && (a.ID == "" || ended) })
}

func (r *Record) answered(id string) {
	r.Asks = slices.DeleteFunc(r.Asks, func(a Ask) bool { return a.ID == id })
}

func (r *Record) launch(l Launch, at time.Time) {
	l.At = at
	i := slices.IndexFunc(r.Launches, func(old Launch) bool { return old.RunID == l.RunID })
	switch {
	case i < 0:
		r.Launches = newest(append(r.Launches, l), maxLaunches)
	case r.Launches[i].TaskID != l.TaskID && !late(at, r.Launches[i].At):
		l.Resumed = true
		r.Launches[i] = l
	}
}

func (r *Record) notified(tasks []Child, at time.Time) {
	for _, task := range tasks {
		if i := slices.IndexFunc(r.Launches, func(l Launch) bool { return l.TaskID == task.ID }); i >= 0 {
			r.Launches[i].Over = true
		}
		if c := r.child(task.ID); c != nil && c.State.Live() {
			c.State, c.UpdatedAt = task.State, at
		}
	}
}

// reconcile corrects the record from the lead's own list of what still runs.
func (r *Record) reconcile(tasks []Child, at time.Time) {
	listed := func(id string) bool {
		return slices.ContainsFunc(tasks, func(t Child) bool { return t.ID == id })
	}
	running := false
	for i := range r.Launches {
		l := &r.Launches[i]
		l.Over = !listed(l.TaskID) && !late(at, l.At)
		running = running || !l.Over
	}
	for _, task := range tasks {
		if task.State == Working {
			r.spawn(task, at)
			r.child(task.ID).State = Working
		}
	}
	for i := range r.Children {
		if c := &r.Children[i]; c.State.Live() && !listed(c.ID) && (c.Label != "" || !running) {
			c.State, c.UpdatedAt = Done, at
		}
	}
	if !running {
		r.Asks = slices.DeleteFunc(r.Asks, func(a Ask) bool { return !listed(a.Agent) })
	}
}

func newest[T any](list []T, limit int) []T { return list[max(0, len(list)-limit):] }
