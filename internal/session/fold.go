package session

import (
	"cmp"
	"slices"
	"time"
)

// These keep a record small however long its session lasts, since every hook reads and rewrites it.
const (
	maxThreads  = 16
	maxLaunches = 200
	maxRequests = 64
	// MaxSubagents is the most that a record holds.
	MaxSubagents = 64
)

// reorderWindow is how late a hook can be. An event older still than the
// record means that the clock was set back, and it is believed.
const reorderWindow = 5 * time.Second

// Apply folds an event into the record.
func (r *Record) Apply(e Event) {
	if r.Turn == "" {
		r.StartedAt = e.At
		r.Turn = Idle
	}
	if e.Agent != "" {
		r.applySubagent(e)
		return
	}
	if e.Launch != nil {
		r.launch(*e.Launch, e.At)
	}
	if Late(e.At, r.UpdatedAt) {
		return
	}
	r.describe(e)
	r.applyLead(e)
	r.noteReturn(e)
	r.UpdatedAt = e.At
}

// Late reports whether an event was overtaken by the one that is known already.
func Late(event, known time.Time) bool {
	return event.Before(known) && known.Sub(event) < reorderWindow
}

func (r *Record) describe(e Event) {
	if e.Thread != "" && e.Thread != r.Thread {
		r.Thread = e.Thread
		r.Context, r.Usage = Context{}, Usage{}
		r.Title, r.Preview, r.Access = "", "", ""
	}
	if r.Thread != "" && !slices.Contains(r.Threads, r.Thread) {
		r.Threads = Newest(append(r.Threads, r.Thread), maxThreads)
	}
	r.Access = cmp.Or(e.Access, r.Access)
	r.Mode = cmp.Or(e.Mode, r.Mode)
	r.Dir = cmp.Or(e.Dir, r.Dir)
	r.Model = cmp.Or(e.Model, r.Model)
	r.Context = e.Context.Or(r.Context)
	r.Usage = cmp.Or(e.Usage, r.Usage)
	r.Title = cmp.Or(e.Title, r.Title)
	r.TurnID = cmp.Or(e.TurnID, r.TurnID)
	if e.Transcript != "" && e.Transcript != r.Transcript() {
		others := slices.DeleteFunc(r.Transcripts, func(path string) bool { return path == e.Transcript })
		r.Transcripts = Newest(append(others, e.Transcript), maxThreads)
	}
}

func (r *Record) applyLead(e Event) {
	switch e.Kind {
	case Opened, Switched, Cleared:
		r.Interrupted = false
		r.Ended = false
		r.setTurn(Idle, e.At)
	case Closed:
		r.Ended = true
		r.Quit = e.Quit
	case Prompted:
		r.Interrupted = false
		r.Ended = false
		r.Access = e.Access
		r.PromptAt = e.At
		r.WorkAt = e.At
		r.Title = cmp.Or(r.Title, e.Text)
		r.Preview = ""
		r.Subagents = slices.DeleteFunc(r.Subagents, func(s Subagent) bool { return !s.State.Live() })
		r.setTurn(Working, e.At)
	case Noted:
		if r.Turn == Working {
			r.Preview = cmp.Or(e.Text, r.Preview)
		}
	case Started, Progressed:
		r.Preview = cmp.Or(e.Text, r.Preview)
		r.setTurn(Working, e.At)
	case Asked:
		r.setTurn(Working, e.At)
		r.openRequest(e)
	case Answered:
		r.closeRequest(e.RequestID)
	case Finished:
		r.Interrupted = r.Interrupted || e.State == Idle
		r.Preview = e.Text
		r.setTurn(e.State, e.At)
	}
}

// noteReturn ignores the end of any call but the one shown, since several can run at once.
func (r *Record) noteReturn(e Event) {
	switch {
	case r.Preview == "", r.Turn != Working, e.Text == r.Preview:
		r.Returned = false
	case e.Returned && (e.Call == "" || e.Call == r.Preview):
		r.Returned = true
	}
}

// setTurn moves the lead on, which answers whatever it had asked.
func (r *Record) setTurn(state State, at time.Time) {
	r.closeRequestsOf("", state != Working)
	if state == Working && r.Turn != Working && !r.othersWorkedOn() {
		r.WorkAt = at
	}
	if state != r.Turn || r.TurnAt.IsZero() {
		r.Turn = state
		r.TurnAt = at
	}
}

// othersWorkedOn reports whether a run or a subagent has worked since the lead's turn ended.
func (r *Record) othersWorkedOn() bool {
	return slices.ContainsFunc(r.Launches, func(l Launch) bool { return !l.Over }) ||
		slices.ContainsFunc(r.Subagents, func(s Subagent) bool { return s.State.Live() || s.UpdatedAt.After(r.TurnAt) })
}

func (r *Record) openRequest(e Event) {
	request := Request{ID: e.RequestID, Agent: e.Agent, State: e.State, Text: e.Text, At: e.At}
	r.Requests = Newest(append(r.Requests, request), maxRequests)
}

func (r *Record) closeRequest(id string) {
	r.Requests = slices.DeleteFunc(r.Requests, func(q Request) bool { return q.ID == id })
}

// closeRequestsOf spares those with an id, which wait for their own answer, until the agent has ended.
func (r *Record) closeRequestsOf(agent string, ended bool) {
	r.Requests = slices.DeleteFunc(r.Requests, func(q Request) bool { return q.Agent == agent && (q.ID == "" || ended) })
}

func (r *Record) launch(l Launch, at time.Time) {
	l.At = at
	i := slices.IndexFunc(r.Launches, func(old Launch) bool { return old.RunID == l.RunID })
	switch {
	case i < 0:
		r.Launches = Newest(append(r.Launches, l), maxLaunches)
	case r.Launches[i].TaskID != l.TaskID && !Late(at, r.Launches[i].At):
		l.Resumed = true
		r.Launches[i] = l
	}
}

// Newest returns the last elements of a list, up to a limit.
func Newest[T any](list []T, limit int) []T { return list[max(0, len(list)-limit):] }

// Latest returns the later of two times.
func Latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// applySubagent never touches the lead's turn or directory.
func (r *Record) applySubagent(e Event) {
	r.Thread = cmp.Or(r.Thread, e.Thread)
	if slices.ContainsFunc(r.Requests, func(q Request) bool { return q.Agent == e.Agent && Late(e.At, q.At) }) {
		return
	}
	if e.Kind != Noted {
		r.closeRequestsOf(e.Agent, e.Kind == Finished)
	}
	switch e.Kind {
	case Asked:
		r.openRequest(e)
	case Answered:
		r.closeRequest(e.RequestID)
	}
	if e.InRun {
		r.RemoveSubagent(e.Agent)
		return
	}
	if r.Introduces(e) {
		r.AddSubagent(Subagent{ID: e.Agent, Type: e.AgentType}, e.At)
	}
	if s := r.Subagent(e.Agent); s != nil {
		s.apply(e)
	}
}

// Introduces reports whether an event adds a subagent to the record.
func (r *Record) Introduces(e Event) bool {
	telling := e.Kind == Started || e.Kind == Finished && e.AgentType != ""
	return e.Agent != "" && !e.InRun && telling && r.Subagent(e.Agent) == nil
}

func (s *Subagent) apply(e Event) {
	if Late(e.At, s.UpdatedAt) {
		return
	}
	s.Model = cmp.Or(e.Model, s.Model)
	s.Label = cmp.Or(e.Title, s.Label)
	s.Tokens = cmp.Or(e.Tokens, s.Tokens)
	s.Context = e.Context.Or(s.Context)
	s.Usage = cmp.Or(e.Usage, s.Usage)
	s.Transcript = cmp.Or(e.AgentTranscript, s.Transcript)
	// A subagent can be given another turn after its first has ended.
	if e.TurnID != "" && e.TurnID != s.TurnID {
		s.TurnID = e.TurnID
		s.State = Working
	}
	switch {
	case e.Kind == Started:
		s.State = Working
		s.UpdatedAt = e.At
	case !s.State.Live():
	case e.Kind == Progressed, e.Kind == Noted:
		s.Preview = cmp.Or(e.Text, s.Preview)
		s.UpdatedAt = e.At
	case e.Kind == Finished:
		s.Preview = cmp.Or(e.Text, s.Preview)
		s.End(e.State, e.At)
	}
}

// End ends a subagent, unless it has ended already. One that was interrupted is stopped, not idle.
func (s *Subagent) End(state State, at time.Time) {
	if !s.State.Live() {
		return
	}
	if state == Idle {
		state = Stopped
	}
	s.State = state
	s.UpdatedAt = at
}

// Subagent returns one of the record's subagents, or nil.
func (r *Record) Subagent(id string) *Subagent {
	if i := slices.IndexFunc(r.Subagents, func(s Subagent) bool { return s.ID == id }); i >= 0 {
		return &r.Subagents[i]
	}
	return nil
}

// AddSubagent makes room, if it must, at the cost of the oldest finished one.
func (r *Record) AddSubagent(s Subagent, at time.Time) *Subagent {
	if len(r.Subagents) >= MaxSubagents {
		oldest := max(0, slices.IndexFunc(r.Subagents, func(s Subagent) bool { return !s.State.Live() }))
		r.Subagents = slices.Delete(r.Subagents, oldest, oldest+1)
	}
	s.State = cmp.Or(s.State, Working)
	s.StartedAt, s.UpdatedAt = at, at
	r.Subagents = append(r.Subagents, s)
	return &r.Subagents[len(r.Subagents)-1]
}

// RemoveSubagent forgets a subagent.
func (r *Record) RemoveSubagent(id string) {
	r.Subagents = slices.DeleteFunc(r.Subagents, func(s Subagent) bool { return s.ID == id })
}
