package claude

import (
	"bytes"
	"path/filepath"
	"slices"
	"time"

	"muster/internal/join"
	"muster/internal/lenient"
	"muster/internal/provider"
	"muster/internal/session"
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
	usage      leadUsage
	// memory is unpacked from private, which is kept to tell when that changes.
	memory  memory
	private session.Private
	// merged is made from those two records, which are kept to tell when they change.
	merged, fromHooks, fromTranscript *session.Record

	record    *session.Record
	subagents subagentReader
	team      teamReader
	activity  map[string]join.Activity
}

// NewFollower implements Spec.NewFollower.
func (Provider) NewFollower(s store.Store) provider.Follower {
	return &follower{transcript: transcriptReader{store: s}}
}

func (f *follower) Refresh(o join.Observed) provider.Following {
	if !bytes.Equal(f.private, o.Private) {
		f.private = o.Private
		f.memory = session.Unpack[memory](o.Private)
	}
	if o.Alive {
		f.file.read(o.Home, o.Process)
	} else {
		f.file.readLastWord(o.Home, o.Process)
	}
	f.team.read(o)
	if !f.memory.SawStart || f.team.inPanes() || o.Alive && f.file.status == nil {
		f.transcript.read(o, &f.file)
	} else {
		f.transcript = transcriptReader{store: f.transcript.store}
	}
	f.record = f.withoutAnswered(f.wholeRecord(o))
	f.record = f.pause.read(f.record, o.Alive)
	f.record = f.withLastWord(f.record)
	f.record = f.withMove(f.record)
	f.readSubagents(o.Alive)
	return provider.Following{Watch: f.watched(), Behind: f.transcript.Tail.Behind()}
}

func (f *follower) Describe(o *join.Observed) {
	o.Record = f.record
	o.Status = f.file.status
	o.Pause = f.pause.current
	o.Activity = f.activity
	o.Figures = f.usage.figures()
	f.team.describe(o)
	o.Vacated = f.file.status != nil && f.file.last.ParkedJob != "" && time.Since(f.file.handedAt) > handoverTime
}

// wholeRecord returns all that the hooks and the transcript say.
func (f *follower) wholeRecord(o join.Observed) *session.Record {
	read := f.transcript.record
	switch {
	case read == nil:
		return o.Record
	case !o.Hooked:
		return read
	case f.fromHooks != o.Record || f.fromTranscript != read:
		f.merged = merge(o.Record, read, f.file.status != nil && !f.team.inPanes())
		f.fromHooks, f.fromTranscript = o.Record, read
	}
	return f.merged
}

// withLastWord ends the turn of a process that was idle when it exited. No hook marks an interrupt.
func (f *follower) withLastWord(r *session.Record) *session.Record {
	last := f.file.last.status()
	if !f.file.exited || r.Turn != session.Working || last.State != session.Idle || last.At.Before(r.TurnAt) {
		return r
	}
	r = new(*r)
	r.Turn = session.Idle
	r.Interrupted = true
	return r
}

// withMove follows /cd, which fires no hook. A hook's directory also follows the agent's shell, so the session file's
// counts only if it is newer, and belongs to another project than the transcript that the hooks have named.
func (f *follower) withMove(r *session.Record) *session.Record {
	dir := lenient.Path(f.file.last.Dir)
	isNewer := f.file.status != nil && f.file.stamp.Time().After(r.UpdatedAt)
	if !isNewer || dir == "" || dir == r.Dir || r.Transcript() == "" || filepath.Base(filepath.Dir(r.Transcript())) == projectFolder(dir) {
		return r
	}
	r = r.Clone()
	r.Dir = dir
	if moved := findTranscript(r.Home, dir, r.Thread, false); moved != "" {
		r.Transcripts = append(r.Transcripts, moved)
	}
	return r
}

// withoutAnswered keeps only the requests of the session file's present wait, or else the newest. No hook marks an approval.
func (f *follower) withoutAnswered(r *session.Record) *session.Record {
	status := f.file.status
	if status == nil || !status.State.NeedsUser() || len(r.Requests) == 0 {
		return r
	}
	open := r.WithoutRequests(func(q session.Request) bool {
		if slices.ContainsFunc(f.memory.EarlyRequests, q.At.Equal) {
			return q.At.Add(requestLead).Before(status.At)
		}
		return q.At.Before(status.At)
	})
	if len(open.Requests) == 0 {
		open.Requests = session.Newest(r.Requests, 1)
	}
	return open
}

// readSubagents puts in the record's place one whose subagents are as their files and the team's have them.
func (f *follower) readSubagents(alive bool) {
	f.activity = nil
	if !alive {
		f.subagents = subagentReader{}
		return
	}
	subagents := f.subagents.read(f.record, &f.file)
	if len(subagents) == 0 && !f.team.inPanes() {
		return
	}
	f.activity = f.subagents.activity(f.record, &f.file)
	for _, s := range subagents {
		f.activity[s.ID] = withPauseJudged(f.activity[s.ID], s, f.file.status)
	}
	f.record = new(*f.record)
	f.record.Subagents = slices.Concat(subagents, f.team.subagents(f.activity))
}

// watched names the session file even though its folder is watched, so that its changes lead here.
func (f *follower) watched() []string {
	var paths []string
	if f.team.stamp.Exists() {
		paths = append(paths, f.team.path)
	}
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
