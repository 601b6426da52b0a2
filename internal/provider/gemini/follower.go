package gemini

import (
	"cmp"
	"maps"
	"slices"

	"muster/internal/disk"
	"muster/internal/join"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/store"
)

// follower follows a session's transcripts. They alone tell of Esc, of a refused call, of models and tokens, and of what a subagent does.
type follower struct {
	store store.Store
	// heard is the record as the hooks left it, and record what the transcripts make of that.
	heard, record *session.Record

	lead conversation
	// childPaths and children are by the subagents' ids.
	childPaths map[string]string
	children   map[string]*conversation
}

// conversation is what is known of one transcript.
type conversation struct {
	path string
	chat
	meter provider.Meter
}

// NewFollower implements Spec.NewFollower.
func (Provider) NewFollower(s store.Store) provider.Follower {
	return &follower{store: s, childPaths: map[string]string{}, children: map[string]*conversation{}}
}

func (f *follower) Refresh(o join.Observed) provider.Following {
	changed := f.heard != o.Record
	f.heard = o.Record
	if !o.Alive && o.Turn != session.Working {
		f.record = o.Record
		return provider.Following{}
	}
	if changed || o.Alive && !disk.Stat(f.lead.path).Exists() {
		if path := leadPath(o.Record); path != f.lead.path {
			f.lead = conversation{path: path}
		}
	}
	f.lead.read(f.lead.path, o.Dir)
	f.record = f.withEnding(o.Record)
	if changed || o.Alive && hasLiveChild(f.record) {
		f.readChildren()
	}
	f.record = f.withTrueRequests(f.record)
	return provider.Following{Watch: f.openPaths()}
}

// withEnding applies an ending that the hooks have not told of.
func (f *follower) withEnding(r *session.Record) *session.Record {
	end := f.lead.ending
	if !end.certain || f.lead.endingOffset <= session.Unpack[turnMemory](r.Private).Start {
		return r
	}
	onlySeemedDone := r.Turn == session.Done && (end.state == session.Failed || r.Preview == "")
	if r.Turn != session.Working && !onlySeemedDone {
		return r
	}
	return endedUnheard(r, end.state, end.text, f.lead.endedAt)
}

func (f *follower) readChildren() {
	maps.DeleteFunc(f.childPaths, func(id, _ string) bool { return f.record.Subagent(id) == nil })
	maps.DeleteFunc(f.children, func(id string, _ *conversation) bool { return f.childPaths[id] == "" })
	findChildPaths(f.record, f.childPaths)
	for id, path := range f.childPaths {
		f.children[id] = cmp.Or(f.children[id], &conversation{path: path})
		f.children[id].read(path, f.record.Dir)
	}
}

// withTrueRequests drops the requests that are over, and gives a subagent those that are its own.
func (f *follower) withTrueRequests(r *session.Record) *session.Record {
	if len(r.Requests) == 0 {
		return r
	}
	r = r.Clone()
	r.Requests = slices.DeleteFunc(r.Requests, f.isOver)
	for i, q := range r.Requests {
		for _, s := range r.Subagents {
			if child := f.children[s.ID]; child != nil && s.State.Live() && child.awaits(q) {
				r.Requests[i].Agent = s.ID
				break
			}
		}
	}
	return r
}

func (f *follower) isOver(q session.Request) bool {
	for _, child := range f.children {
		if child.settles(q) {
			return true
		}
	}
	// The lead's model is asked again only once every call has ended.
	return f.lead.settles(q) || f.lead.respondedAt.After(q.At) && !f.lead.awaits(q)
}

// openPaths lists the transcripts of the turn under way.
func (f *follower) openPaths() []string {
	if f.record.Turn != session.Working || f.lead.path == "" {
		return nil
	}
	paths := []string{f.lead.path}
	for _, s := range f.record.Subagents {
		if path := f.childPaths[s.ID]; path != "" && s.State.Live() {
			paths = append(paths, path)
		}
	}
	return paths
}

// Count implements provider.Follower.
func (f *follower) Count() (behind bool) {
	if f.lead.path == "" {
		return false
	}
	behind = f.lead.meter.Count(f.store, f.lead.path, countLine)
	for _, child := range f.children {
		if child.meter.Behind(child.tail.Stamp) {
			behind = child.meter.Count(f.store, child.path, countLine) || behind
		}
	}
	return behind
}

func (f *follower) Describe(o *join.Observed) {
	if f.lead.model != "" && f.lead.model != f.record.Model {
		f.record = f.record.Clone()
		f.record.Model = f.lead.model
	}
	o.Record = f.record
	o.Figures = session.Figures{Context: session.Context{Tokens: f.lead.context}, Usage: f.lead.meter.Usage}
	o.Activity = make(map[string]join.Activity, len(f.children))
	for id, child := range f.children {
		o.Activity[id] = join.Activity{
			Preview: child.preview, Model: child.model, UpdatedAt: child.updatedAt,
			Tokens: child.meter.Usage.Tokens, Context: session.Context{Tokens: child.context}, Usage: child.meter.Usage,
		}
	}
}
