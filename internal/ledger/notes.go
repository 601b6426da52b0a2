package ledger

import (
	"fmt"
	"slices"

	"muster/internal/session"
)

// Warning says what the user must hear of a task, whatever its status, or is "".
func (t *Task) Warning() string {
	if t.ChangedSettings == "" {
		return ""
	}
	return "Agents' settings changed while it ran: " + t.ChangedSettings
}

// Delay says why a running task makes no progress, or is "".
func (t *Task) Delay() string {
	if t.Status != TaskRunning {
		return ""
	}
	return t.Retry
}

// TaskNotes says what is easily missed about a task. It is given the tasks of its worktree, oldest first.
func TaskNotes(t *Task, sharing []*Task) (notes []string) {
	if t.Delay() != "" {
		notes = append(notes, "It is waiting for its model, with "+t.Delay()+".")
	}
	if t.Halted && slices.ContainsFunc(t.Awaits, func(before Awaited) bool { return before.Status.fellShort() }) {
		notes = append(notes, "It is held until a later attempt completes: continue or retry what it waits for, or cancel it.")
	}
	if t.IsQuiet() {
		notes = append(notes, "It has been silent since lastActivityAt. Wait, or cancel it and continue it.")
	}
	if t.Warning() != "" {
		notes = append(notes, t.Warning()+". They can widen what an agent may do, so ask the user to look at them.")
	}
	if t.Status.Active() {
		return notes
	}
	return append(notes, workNotes(t, sharing)...)
}

// workNotes says what is easily missed about the work in one worktree, as a report on t should.
// It is given the worktree's tasks, oldest first.
func workNotes(t *Task, tasks []*Task) []string {
	last := LastWithChanges(tasks)
	if last == nil {
		return nil
	}
	return slices.Concat(last.Notes, WorkEvents(t, tasks))
}

// LastWithChanges returns the one of a worktree's tasks that last committed its work, or nil.
func LastWithChanges(tasks []*Task) (last *Task) {
	for _, t := range tasks {
		if t.Changes != nil && (last == nil || t.EndedAt.After(last.EndedAt)) {
			last = t
		}
	}
	return last
}

// WorkEvents is workNotes without how the work stands now: what was done with git, and whether the last to write there failed.
func WorkEvents(t *Task, tasks []*Task) (events []string) {
	var writer *Task
	for _, other := range tasks {
		events = append(events, other.Events...)
		if other.Access.Exceeds(session.Read) && !other.StartedAt.IsZero() {
			writer = other
		}
	}
	if writer != nil && writer.ID != t.ID && !writer.Status.Active() && writer.Status != TaskCompleted {
		events = append(events, fmt.Sprintf("The last task to write in this worktree, %s, is %s, so the work may be unfinished.",
			writer.ID, writer.Status))
	}
	return slices.Compact(events)
}
