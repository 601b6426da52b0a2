package ledger

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"muster/internal/text"
)

// Links is how a task stands among those that come after one another. It is derived from the records that have been read.
type Links struct {
	// Awaits are the tasks that a pending one comes after, and that have yet to complete.
	Awaits []Awaited
	// Halted means that it cannot start before one of those, or one before them, has another attempt.
	Halted bool
	// Halts means that the task has ended without completing, and that others wait for it.
	Halts bool
}

// Awaited is the attempt for which a task waits.
type Awaited struct {
	ID, Label string
	Status    TaskStatus
}

// Progresses reports whether the task runs, or will with nobody's help.
func (t *Task) Progresses() bool { return t.Status.Active() && !t.Halted }

// Label returns what people know the task by.
func (t *Task) Label() string { return cmp.Or(t.Title, t.Gist) }

// attemptFor returns the attempt that counts for a task which comes after the one with an id. A later one counts if that
// did not complete, or if it was already at the same work when the task was delegated.
func (row *Row) attemptFor(t *Task, id string) *Task {
	named := slices.IndexFunc(row.Attempts, func(attempt *Task) bool { return attempt.ID == id })
	counts := row.Attempts[named]
	for _, later := range row.Attempts[named+1:] {
		sameWork := later.Continues != "" || later.Worktree != "" && later.Worktree == counts.Worktree
		switch {
		case later.ID == t.ID:
			return counts
		case counts.Status.fellShort(), sameWork && later.Seq < t.Seq, counts.Status == TaskPending && later.Status == TaskCompleted:
			counts = later
		}
	}
	return counts
}

// chains finds the attempts that tasks come after.
type chains struct {
	rows map[string]*Row
	// linked has the tasks whose Links are being worked out, as false, and those whose are done.
	linked map[*Task]bool
}

func newChains(groups []*Group, tasks []*Task) chains {
	c := chains{rows: map[string]*Row{}, linked: map[*Task]bool{}}
	rows := UngroupedRows(tasks)
	for _, g := range groups {
		rows = append(rows, g.Rows...)
	}
	for _, row := range rows {
		for _, t := range row.Attempts {
			c.rows[t.ID] = row
		}
	}
	return c
}

// linkChains sets the Links of all the tasks.
func linkChains(groups []*Group, tasks []*Task) {
	var waiting []*Task
	for _, t := range tasks {
		t.Links = Links{}
		if t.Status == TaskPending && len(t.After) > 0 {
			waiting = append(waiting, t)
		}
	}
	if len(waiting) == 0 {
		return
	}
	c := newChains(groups, tasks)
	for _, t := range waiting {
		c.link(t)
	}
}

// link reports whether a task is halted. Tasks that wait for each other are.
func (c chains) link(t *Task) (halted bool) {
	if done, begun := c.linked[t]; begun || t.Status != TaskPending {
		return t.Halted || begun && !done
	}
	c.linked[t] = false
	for _, id := range t.After {
		if c.rows[id] == nil {
			continue
		}
		before := c.rows[id].attemptFor(t, id)
		if before.Status == TaskCompleted {
			continue
		}
		before.Halts = before.Status.fellShort()
		t.Awaits = append(t.Awaits, Awaited{ID: before.ID, Label: before.Label(), Status: before.Status})
		halted = c.link(before) || before.Halts || halted
	}
	t.Halted = halted
	c.linked[t] = true
	return halted
}

// Predecessors returns the attempts that count for a task's After. t need not be committed yet.
func (l *Ledger) Predecessors(t *Task) (tasks []*Task, err error) {
	for _, id := range t.After {
		holder := l
		key, seq, _ := ParseTaskID(id)
		if key != l.Key {
			holder = Open(l.store, key)
		}
		named := holder.Task(seq)
		if named == nil || named.ID != id {
			return nil, fmt.Errorf("the record of %s, which it comes after, is gone or cannot be read", id)
		}
		tasks = append(tasks, holder.RowOf(named).attemptFor(t, id))
	}
	return tasks, nil
}

// readPredecessors reads the rows that some pending tasks come after, so that their Links are known.
func (l *Ledger) readPredecessors(tasks []*Task) {
	given := map[string]bool{}
	for _, t := range tasks {
		given[t.ID] = true
	}
	for _, t := range tasks {
		if t.Status == TaskPending && slices.ContainsFunc(t.After, func(id string) bool { return !given[id] }) {
			_, _ = l.Predecessors(t) // The waiter fails a task whose predecessor has gone.
			for _, id := range t.After {
				given[id] = true
			}
		}
	}
}

// WouldAwaitItself reports whether a new attempt comes after a task that waits for that very row.
func (l *Ledger) WouldAwaitItself(t *Task) bool {
	if len(t.After) == 0 || t.Workflow == nil && t.Continues == "" {
		return false
	}
	if g := l.GroupOfRow(t); g != nil && !slices.ContainsFunc(g.Rows, func(row *Row) bool { return row.Task().Status.fellShort() }) {
		return false
	}
	var tasks []*Task
	for _, held := range append(slices.Clone(l.Tasks()), t) {
		tasks = append(tasks, new(*held))
	}
	linkChains(DeriveGroups(nil, tasks), tasks)
	byID := map[string]*Task{}
	for _, task := range tasks {
		byID[task.ID] = task
	}
	for next := byID[t.ID].Awaits; len(next) > 0; next = next[1:] {
		if next[0].ID == t.ID {
			return true
		}
		if before := byID[next[0].ID]; before != nil {
			next = append(next, before.Awaits...)
			delete(byID, before.ID)
		}
	}
	return false
}

// Hold says what a pending task waits for, beyond a free place, or is "".
func (t *Task) Hold() string {
	if t.Status != TaskPending {
		return ""
	}
	var labels []string
	for _, before := range t.Awaits {
		switch {
		case before.Status == TaskWaiting:
			return "held: " + before.Label + " has a question"
		case before.Status == TaskFailed:
			return "held: " + before.Label + " failed"
		case before.Status.fellShort():
			return "held: " + before.Label + " was " + string(before.Status)
		}
		labels = append(labels, before.Label)
	}
	switch {
	case t.Halted:
		return text.Line("held: after " + strings.Join(labels, ", "))
	case len(labels) > 0:
		return text.Line("after " + strings.Join(labels, ", "))
	case time.Now().Before(t.NotBefore):
		return "usage limit: resumes " + t.NotBefore.Local().Format("Mon 15:04")
	}
	return ""
}

// BringsOf returns the other work that a task's worktree began from.
func (l *Ledger) BringsOf(t *Task) (brings []Brought) {
	for _, other := range l.InWorktree(t) {
		if other.Rebased {
			brings = other.Brings
		}
	}
	return brings
}
