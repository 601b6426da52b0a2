package claude

import (
	"bytes"
	"path/filepath"
	"slices"
	"time"

	"muster/indexer"
	"muster/internal/board"
	"muster/internal/provider"
	"muster/internal/store"
)

// requestLead is how far a request's hook can run ahead of the session file.
const requestLead = time.Second

// follower follows a Claude process's session file, its subagents and, where
// hooks do not tell the whole story, its transcript.
type follower struct {
	file       sessionFileReader
	transcript transcriptReader
	pause      leadPause
	// memory is unpacked from private, which is kept to tell when that changes.
	memory  memory
	private board.Private
	// merged is made from those two records, which are kept to tell when they change.
	merged, fromHooks, fromTranscript *board.Record

	record    *board.Record
	subagents map[string]*indexer.ClaudeAgent
	activity  map[string]board.Activity
}

// NewFollower implements provider.FileKeeper.
func (Provider) NewFollower(s store.Store) provider.Follower {
	return &follower{transcript: transcriptReader{store: s}}
}

func (f *follower) Refresh(o board.Observed) provider.Following {
	if !bytes.Equal(f.private, o.Private) {
		f.private = o.Private
		f.memory = board.Unpack[memory](o.Private)
	}
	if o.Alive {
		f.file.read(o.Home, o.Process)
	} else {
		f.file.status = nil
	}
	if !f.memory.SawStart || o.Alive && f.file.status == nil {
		f.transcript.read(o, &f.file)
	} else {
		f.transcript = transcriptReader{store: f.transcript.store}
	}
	f.record = f.withoutAnswered(f.wholeRecord(o))
	f.record = f.pause.read(f.record, o.Alive)
	f.readSubagents(o.Alive)
	return provider.Following{Watch: f.watched(), Behind: f.transcript.Tail.Behind()}
}

func (f *follower) Describe(o *board.Observed) {
	o.Record = f.record
	o.Status = f.file.status
	o.Pause = f.pause.current
	o.Activity = f.activity
	o.FailedInRuns = f.memory.Failures
}

// wholeRecord returns all that the hooks and the transcript say.
func (f *follower) wholeRecord(o board.Observed) *board.Record {
	read := f.transcript.record
	switch {
	case read == nil:
		return o.Record
	case !o.Hooked:
		return read
	case f.fromHooks != o.Record || f.fromTranscript != read:
		f.merged = merge(o.Record, read, f.file.status != nil)
		f.fromHooks, f.fromTranscript = o.Record, read
	}
	return f.merged
}

// withoutAnswered keeps only the requests of the session file's present wait, or else the newest. No hook marks an approval.
func (f *follower) withoutAnswered(r *board.Record) *board.Record {
	status := f.file.status
	if status == nil || !status.State.NeedsUser() || len(r.Requests) == 0 {
		return r
	}
	open := r.WithoutRequests(func(q board.Request) bool {
		if slices.ContainsFunc(f.memory.EarlyRequests, q.At.Equal) {
			return q.At.Add(requestLead).Before(status.At)
		}
		return q.At.Before(status.At)
	})
	if len(open.Requests) == 0 {
		open.Requests = board.Newest(r.Requests, 1)
	}
	return open
}

func (f *follower) readSubagents(alive bool) {
	known := f.subagents
	f.subagents, f.activity = nil, nil
	if !alive || len(f.record.Subagents) == 0 {
		return
	}
	var dirs []string
	for _, dir := range indexer.ClaudeSessionDirs(f.record) {
		dirs = append(dirs, filepath.Join(dir, "subagents"))
	}
	f.subagents = map[string]*indexer.ClaudeAgent{}
	f.activity = map[string]board.Activity{}
	for _, s := range f.record.Subagents {
		agent, seenBefore := known[s.ID]
		if !seenBefore {
			agent = &indexer.ClaudeAgent{ID: s.ID}
		}
		if !seenBefore || s.State.Live() || !indexer.Settled(s.UpdatedAt) {
			agent.Read(dirs, true)
		}
		f.subagents[s.ID] = agent
		f.activity[s.ID] = withPauseJudged(agent.Activity, s, f.file.status)
	}
}

// watched names the session file even though its folder is watched, so that its changes lead here.
func (f *follower) watched() []string {
	var paths []string
	if f.file.stamp.Exists() {
		paths = append(paths, f.file.path)
	}
	if f.fromHooks == nil && f.transcript.Tail.Stamp.Exists() {
		paths = append(paths, f.transcript.Record.Transcript())
	}
	if f.pause.tail.Stamp.Exists() {
		paths = append(paths, f.pause.path)
	}
	return paths
}
