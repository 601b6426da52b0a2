package codex

import (
	"bytes"
	"cmp"
	"path/filepath"
	"time"

	"muster/internal/disk"
	"muster/internal/join"
	"muster/internal/lenient"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/store"
	"muster/internal/text"
)

const (
	// tailRows bounds the search for a transcript's latest turn. endRows is more than follow a turn's plan or its last count.
	tailRows = 200
	endRows  = 12
	// startLag is how long after the start of a thread's first turn its first hook may fire.
	startLag = 10 * time.Second
	// goalGap covers the moment between two turns of a goal.
	goalGap = 500 * time.Millisecond
	// planRequest is the id of the request to carry out a plan.
	planRequest = "plan"
)

// follower follows a thread's transcripts. An API error fires no hook, in the
// thread or in a subagent; only a transcript shows it. Nor does a turn that goes
// on because one of the user's own hooks has refused its stop, or one that begins with no prompt, as for /goal or a ! command.
type follower struct {
	store     store.Store
	thread    string
	lead      transcriptReader
	subagents map[string]*transcriptReader
	index     disk.Tail
	name      string

	record   *session.Record
	activity map[string]join.Activity
}

// NewFollower implements Spec.NewFollower.
func (Provider) NewFollower(s store.Store) provider.Follower { return &follower{store: s} }

func (f *follower) Refresh(o join.Observed) provider.Following {
	if !o.Alive || o.Thread != f.thread {
		*f = follower{store: f.store, thread: o.Thread}
	}
	f.record = o.Record
	if !o.Alive {
		return provider.Following{}
	}
	f.readName(filepath.Join(o.Home, "session_index.jsonl"))
	f.lead.read(o.Transcript())
	f.record = f.lead.withPlan(f.lead.withTurn(o.Record))
	f.readSubagents(o.Subagents)
	if len(f.record.Requests) > 0 {
		f.record = withoutAnswered(f.record, f.store.Answers(o.ID))
	}
	return provider.Following{Watch: f.openTranscripts()}
}

// openTranscripts lists the lead's, and those of the subagents' turns under way, whose endings are written just after their last hooks.
func (f *follower) openTranscripts() []string {
	var paths []string
	if f.lead.tail.Stamp.Exists() {
		paths = append(paths, f.record.Transcript())
	}
	for _, s := range f.record.Subagents {
		if s.State.Live() && f.subagents[s.ID].open {
			paths = append(paths, s.Transcript)
		}
	}
	return paths
}

// Count has nothing to do, since Codex states its totals.
func (*follower) Count() (behind bool) { return false }

func (f *follower) Describe(o *join.Observed) {
	o.Record = f.record
	o.Activity = f.activity
	o.Name = f.name
	o.Figures = session.Figures{Context: f.lead.Context, Usage: f.lead.Usage, RateLimits: f.lead.limits}
	o.Terminal = f.lead.terminal
}

func (f *follower) readSubagents(subagents []session.Subagent) {
	known := f.subagents
	f.subagents = make(map[string]*transcriptReader, len(subagents))
	f.activity = make(map[string]join.Activity, len(subagents))
	for i, s := range subagents {
		t := cmp.Or(known[s.ID], &transcriptReader{})
		t.read(s.Transcript)
		if s.State == session.Done && t.goesOn(s.TurnID) {
			f.record = f.record.Clone()
			f.record.Subagents[i].State = session.Working
		}
		seen := t.Activity
		seen.Label = cmp.Or(seen.Label, s.Label, t.nickname)
		seen.Final = t.ended(s.TurnID, s.UpdatedAt)
		if !seen.Final {
			seen.End = ""
		}
		f.subagents[s.ID] = t
		f.activity[s.ID] = seen
	}
}

// readName finds the thread's latest name in the index of all threads.
func (f *follower) readName(path string) {
	type entry struct {
		ID   string `json:"id"`
		Name string `json:"thread_name"`
	}
	_ = f.index.Backward(path, disk.Reader{Line: func(line []byte) bool {
		if !bytes.Contains(line, []byte(f.thread)) {
			return true
		}
		e, _ := lenient.Decode[entry](line)
		if e.ID == f.thread {
			f.name = text.Line(e.Name)
		}
		return e.ID != f.thread
	}})
}
