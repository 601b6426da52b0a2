package store

import (
	"bytes"
	"errors"
	"maps"
	"slices"

	"muster/internal/disk"
	"muster/internal/ledger"
)

// LedgerPart opens a ledger without reading it, so that its cost does not grow with the thread's history.
// Task, Group, FollowRow and Requested read what they need, and Refresh follows that from then on.
// Tasks, Groups and Faults hold only what has been read.
func (s Store) LedgerPart(key string) *Ledger {
	l := s.emptyLedger(key)
	l.partial = true
	l.tasks.unlisted = true
	l.groups.unlisted = true
	return l
}

// load reads the tasks that a part lacks of these.
func (l *Ledger) load(seqs ...int) (anyNew bool) {
	for _, seq := range seqs {
		anyNew = l.partial && l.tasks.include(l.TaskPath(seq)) || anyNew
	}
	return anyNew
}

// follow has a part hold the tasks with these tags, later ones too.
func (l *Ledger) follow(tags ...string) (anyNew bool) {
	if !l.partial {
		return false
	}
	x := l.index()
	// A record whose tags are unknown may have been restored since.
	for _, tag := range append(tags, unknownTag) {
		if seen, ok := l.followed[tag]; !ok || seen != x.last {
			l.followed[tag] = x.last
			anyNew = l.load(x.tagged(tag)...) || anyNew
		}
	}
	return anyNew
}

// followGroupRecord has a part hold a group's record, from whenever it has one.
func (l *Ledger) followGroupRecord(id string) (isNew bool) {
	l.followedGroups[id] = true
	return l.partial && l.groups.include(l.groupPath(id))
}

// catchUp reads the new records among those that a part follows.
func (l *Ledger) catchUp() (anyNew bool) {
	for id := range l.followedGroups {
		anyNew = l.followGroupRecord(id) || anyNew
	}
	return len(l.followed) > 0 && l.follow(slices.Collect(maps.Keys(l.followed))...) || anyNew
}

// settle brings the exported fields into line with what has just been read.
func (l *Ledger) settle() {
	l.derive()
	l.noteLostSupervisors()
}

// FollowRow reads into a part every task that shares a row, a conversation or a worktree with t, which need
// not be committed yet. It returns t's group with those rows alone complete, or nil if there is none.
func (l *Ledger) FollowRow(t *ledger.Task) *ledger.Group {
	if t.Worktree != "" {
		l.follow(worktreeTag(t.Worktree))
	}
	seen := map[int]bool{}
	seenTags := map[string]bool{}
	for next := []*ledger.Task{t}; len(next) > 0 && l.partial; next = next[1:] {
		var seqs []int
		if key, seq, ok := ParseTaskID(next[0].Continues); ok && key == l.Key {
			seqs = append(seqs, seq)
		}
		for _, tag := range rowTags(next[0]) {
			if !seenTags[tag] {
				seenTags[tag] = true
				l.follow(tag)
				seqs = append(seqs, l.indexed.tagged(tag)...)
			}
		}
		l.load(seqs...)
		for _, seq := range seqs {
			if other, _ := l.tasks.held(l.TaskPath(seq)); other != nil && !seen[seq] {
				seen[seq] = true
				next = append(next, other)
			}
		}
	}
	if t.Workflow == nil {
		l.settle()
		return nil
	}
	l.followGroupRecord(t.Workflow.ID)
	l.settle()
	return l.derivedGroup(t.Workflow.ID)
}

// RowFaults names the unreadable records on which t's row depends, once FollowRow has read them.
func (l *Ledger) RowFaults(t *ledger.Task) error {
	if t.Workflow == nil {
		return nil
	}
	_, faults := l.groups.held(l.groupPath(t.Workflow.ID))
	for _, tag := range rowTags(t) {
		faults = errors.Join(faults, l.faultsOf(tag))
	}
	return faults
}

// Requested returns the task that a request with this id started, or nil. It fails if that task's record is unreadable.
func (l *Ledger) Requested(requestID string) (*ledger.Task, error) {
	if requestID == "" {
		return nil, nil
	}
	if l.follow(requestTag(requestID)) {
		l.settle()
	}
	if i := slices.IndexFunc(l.Tasks, func(t *ledger.Task) bool { return t.RequestID == requestID }); i >= 0 {
		return l.Tasks[i], nil
	}
	return nil, l.faultsOf(requestTag(requestID))
}

// GroupFaults names a group's unreadable records: its own, and those of the tasks known to be in it.
func (l *Ledger) GroupFaults(id string) error {
	l.Group(id)
	_, err := l.groups.held(l.groupPath(id))
	return errors.Join(err, l.faultsOf(groupTag(id)))
}

func (l *Ledger) faultsOf(tag string) (faults error) {
	for _, seq := range l.index().tagged(tag) {
		_, err := l.tasks.held(l.TaskPath(seq))
		faults = errors.Join(faults, err)
	}
	return faults
}

// Latest returns the newest task, or nil if there is none or it cannot be read.
func (l *Ledger) Latest() *ledger.Task { return l.Task(l.index().last) }

// Load reads these tasks into a part at once. Asking Task for each would order the part anew each time.
func (l *Ledger) Load(seqs ...int) {
	if l.load(seqs...) {
		l.settle()
	}
}

// HasGroup reports whether there is a group with an id. Unlike Group, it reads none of its tasks.
func (l *Ledger) HasGroup(id string) bool {
	return disk.Stat(l.groupPath(id)).Exists() || bytes.Contains(l.index().lines, []byte(groupTag(id)))
}
