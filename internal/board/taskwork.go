package board

import (
	"fmt"
	"slices"
)

// WorkNotes says what is easily missed about the work in one worktree, as a report on t should.
// It is given the worktree's tasks, oldest first.
func WorkNotes(t *Task, tasks []*Task) []string {
	var last *Task
	for _, other := range tasks {
		if other.Changes != nil && (last == nil || other.EndedAt.After(last.EndedAt)) {
			last = other
		}
	}
	if last == nil {
		return nil
	}
	return slices.Concat(last.Notes, WorkEvents(t, tasks))
}

// WorkEvents is WorkNotes without how the work stands now: what was done with git, and whether the last to write there failed.
func WorkEvents(t *Task, tasks []*Task) (events []string) {
	var writer *Task
	for _, other := range tasks {
		events = append(events, other.Events...)
		if other.Access.Exceeds(Read) && !other.StartedAt.IsZero() {
			writer = other
		}
	}
	if writer != nil && writer.ID != t.ID && !writer.Status.Active() && writer.Status != TaskCompleted {
		events = append(events, fmt.Sprintf("The last task to write in this worktree, %s, is %s, so the work may be unfinished.",
			writer.ID, writer.Status))
	}
	return slices.Compact(events)
}

// ByWorktree groups the tasks that have a worktree by its path.
func ByWorktree(tasks []*Task) map[string][]*Task {
	groups := map[string][]*Task{}
	for _, t := range tasks {
		if t.Worktree != "" {
			groups[t.Worktree] = append(groups[t.Worktree], t)
		}
	}
	return groups
}
