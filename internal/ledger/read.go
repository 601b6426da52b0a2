package ledger

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"muster/internal/disk"
)

// load reads those of some tasks that have not been read.
func (l *Ledger) load(seqs ...int) (anyNew bool) {
	for _, seq := range seqs {
		anyNew = l.taskRecords.Include(l.TaskPath(seq)) || anyNew
	}
	return anyNew
}

// follow reads the tasks that the index lists under some tags. Refresh then reads those that get one of the tags later.
func (l *Ledger) follow(tags ...string) (anyNew bool) {
	if l.hasReadAll() {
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

// followGroupRecord reads a group's record. If there is none yet, Refresh reads it once there is.
func (l *Ledger) followGroupRecord(id string) (isNew bool) {
	l.followedGroups[id] = true
	return l.groupRecords.Include(l.groupPath(id))
}

// catchUp reads the new records of the tags and groups that are followed.
func (l *Ledger) catchUp() (anyNew bool) {
	for id := range l.followedGroups {
		anyNew = l.followGroupRecord(id) || anyNew
	}
	return len(l.followed) > 0 && l.follow(slices.Collect(maps.Keys(l.followed))...) || anyNew
}

// settle brings the tasks and groups into line with what has just been read.
func (l *Ledger) settle() {
	l.derive()
	l.noteLostSupervisors()
}

// GroupOfRow returns t's group, or nil if it has none. t need not be committed yet. Of the group's rows only t's own is sure to be there.
func (l *Ledger) GroupOfRow(t *Task) *Group {
	seen := map[int]bool{}
	seenTags := map[string]bool{}
	anyNew := false
	for next := []*Task{t}; len(next) > 0 && !l.hasReadAll(); next = next[1:] {
		var seqs []int
		for _, id := range []string{next[0].Continues, next[0].FallbackOf, next[0].Successor} {
			if key, seq, ok := ParseTaskID(id); ok && key == l.Key {
				seqs = append(seqs, seq)
			}
		}
		for _, tag := range rowTags(next[0]) {
			if !seenTags[tag] {
				seenTags[tag] = true
				anyNew = l.follow(tag) || anyNew
				seqs = append(seqs, l.indexed.tagged(tag)...)
			}
		}
		anyNew = l.load(seqs...) || anyNew
		for _, seq := range seqs {
			if other, _ := l.taskRecords.Held(l.TaskPath(seq)); other != nil && !seen[seq] {
				seen[seq] = true
				next = append(next, other)
			}
		}
	}
	if t.Workflow != nil && l.followGroupRecord(t.Workflow.ID) || anyNew {
		l.settle()
	}
	if t.Workflow == nil {
		return nil
	}
	return l.derivedGroup(t.Workflow.ID)
}

// RowFaults names the unreadable records on which t's row depends.
func (l *Ledger) RowFaults(t *Task) error {
	if t.Workflow == nil {
		return nil
	}
	l.GroupOfRow(t)
	_, faults := l.groupRecords.Held(l.groupPath(t.Workflow.ID))
	for _, tag := range rowTags(t) {
		faults = errors.Join(faults, l.faultsOf(tag))
	}
	return faults
}

// Requested returns the task that a request with this id started, or nil. It fails if that task's record is unreadable.
func (l *Ledger) Requested(requestID string) (*Task, error) {
	if requestID == "" {
		return nil, nil
	}
	if l.follow(requestTag(requestID)) {
		l.settle()
	}
	if i := slices.IndexFunc(l.tasks, func(t *Task) bool { return t.RequestID == requestID }); i >= 0 {
		return l.tasks[i], nil
	}
	return nil, l.faultsOf(requestTag(requestID))
}

// GroupFaults names a group's unreadable records: its own, and those of the tasks known to be in it.
func (l *Ledger) GroupFaults(id string) error {
	l.Group(id)
	_, err := l.groupRecords.Held(l.groupPath(id))
	return errors.Join(err, l.faultsOf(groupTag(id)))
}

func (l *Ledger) faultsOf(tag string) (faults error) {
	for _, seq := range l.index().tagged(tag) {
		_, err := l.taskRecords.Held(l.TaskPath(seq))
		faults = errors.Join(faults, err)
	}
	return faults
}

// Latest returns the newest task, or nil if there is none or it cannot be read.
func (l *Ledger) Latest() *Task { return l.Task(l.index().last) }

// Load reads some tasks at once, which costs less than asking Task for each.
func (l *Ledger) Load(seqs ...int) {
	if l.load(seqs...) {
		l.settle()
	}
}

// HasGroup reports whether there is a group with an id. Unlike Group, it reads none of its tasks.
func (l *Ledger) HasGroup(id string) bool {
	return disk.Stat(l.groupPath(id)).Exists() || bytes.Contains(l.index().lines, []byte(groupTag(id)))
}

func (l *Ledger) hasReadAll() bool { return !l.taskRecords.OnlyIncluded }

func (l *Ledger) readAll() {
	if l.hasReadAll() {
		return
	}
	l.taskRecords.OnlyIncluded = false
	l.groupRecords.OnlyIncluded = false
	l.groupRecords.Reread()
	l.taskRecords.Reread()
	l.settle()
}

// Tasks returns every task, in order of Seq.
func (l *Ledger) Tasks() []*Task {
	l.readAll()
	return l.tasks
}

// Groups returns every group, oldest first.
func (l *Ledger) Groups() []*Group {
	l.readAll()
	return l.groups
}

// Faults names every record that cannot be read.
func (l *Ledger) Faults() []error {
	l.readAll()
	return l.faults
}

// InWorktree returns the tasks that share t's worktree, oldest first. It returns none if t has no worktree.
func (l *Ledger) InWorktree(t *Task) []*Task { return l.InWorktrees(t)[t.Worktree] }

// InWorktrees is InWorktree for several tasks at once, by the worktree's path.
func (l *Ledger) InWorktrees(tasks ...*Task) map[string][]*Task {
	sharing := map[string][]*Task{}
	var tags []string
	for _, t := range tasks {
		if t.Worktree != "" {
			sharing[t.Worktree] = nil
			tags = append(tags, worktreeTag(t.Worktree))
		}
	}
	if len(tags) > 0 && l.follow(tags...) {
		l.settle()
	}
	for _, t := range l.tasks {
		if earlier, asked := sharing[t.Worktree]; asked {
			sharing[t.Worktree] = append(earlier, t)
		}
	}
	return sharing
}

// InConversation returns the tasks of t's conversation, oldest first.
func (l *Ledger) InConversation(t *Task) []*Task {
	l.GroupOfRow(t)
	return slices.DeleteFunc(slices.Clone(l.tasks), func(other *Task) bool {
		return other.Provider != t.Provider || other.Thread != t.Thread
	})
}

// RowOf returns the row of a task, with all its attempts.
func (l *Ledger) RowOf(t *Task) *Row {
	var rows []*Row
	if group := l.GroupOfRow(t); group != nil {
		rows = group.Rows
	} else {
		rows = UngroupedRows(l.tasks)
	}
	for _, row := range rows {
		if slices.ContainsFunc(row.Attempts, func(attempt *Task) bool { return attempt.ID == t.ID }) {
			return row
		}
	}
	return &Row{Attempts: []*Task{t}}
}

// Attempts returns the tasks of t's row, oldest first, up to t itself.
func (l *Ledger) Attempts(t *Task) []*Task {
	return slices.DeleteFunc(slices.Clone(l.RowOf(t).Attempts), func(attempt *Task) bool { return attempt.Seq > t.Seq })
}

// Task returns a task, or nil.
func (l *Ledger) Task(seq int) *Task {
	if l.load(seq) {
		l.settle()
	}
	i, found := slices.BinarySearchFunc(l.tasks, seq, func(t *Task, seq int) int { return t.Seq - seq })
	if id, pinned := l.pinned[seq]; !found || pinned && l.tasks[i].ID != id {
		return nil
	}
	return l.tasks[i]
}

// Group returns the whole of a group, or nil.
func (l *Ledger) Group(id string) *Group {
	recordIsNew := l.followGroupRecord(id)
	if l.follow(groupTag(id)) || recordIsNew {
		l.settle()
	}
	if g := l.derivedGroup(id); g != nil && !l.hasReadAll() {
		l.readPredecessors(g.Tasks())
	}
	return l.derivedGroup(id)
}

func (l *Ledger) derivedGroup(id string) *Group {
	if i := slices.IndexFunc(l.groups, func(g *Group) bool { return g.ID == id }); i >= 0 {
		return l.groups[i]
	}
	return nil
}

// IsActive reports whether there is such a task, and it has yet to end.
func (l *Ledger) IsActive(seq int) bool {
	t := l.Task(seq)
	return t != nil && t.Status.Active()
}

// AwaitTask keeps the ledger fresh until a task has ended or is halted, the time is up or ctx ends. It returns the task, or nil.
func (l *Ledger) AwaitTask(ctx context.Context, timeout time.Duration, seq int) *Task {
	l.Await(ctx, timeout, func() bool {
		t := l.Task(seq)
		if t == nil {
			return true
		}
		if t.Status == TaskPending && len(t.After) > 0 && timeout > 0 {
			// It may be halted from far up its chain.
			l.readAll()
		}
		l.readPredecessors([]*Task{t})
		t = l.Task(seq)
		return t == nil || !t.Progresses()
	})
	return l.Task(seq)
}

// pollEvery is how soon a wait sees a change. A poll costs two stats and one look at each supervisor.
const pollEvery = 100 * time.Millisecond

// Await keeps the ledger fresh until done, the time is up or ctx ends.
func (l *Ledger) Await(ctx context.Context, timeout time.Duration, done func() bool) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for !done() && ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-time.After(pollEvery):
		}
		l.Refresh()
	}
}
