package delegate

import (
	"cmp"
	"fmt"

	"muster/internal/git"
	"muster/internal/ledger"
	"muster/internal/session"
	"muster/internal/worktree"
)

// notes says what a model would otherwise get wrong about the task that it has just delegated.
func (s Service) notes(c Caller, r Order, task *ledger.Task, t TaskReport) []string {
	var notes []string
	if t.Replaces != "" && r.Continue == "" && task.FallbackOf == "" {
		notes = append(notes, "This is a retry: it takes the row of the task in replaces, which is not stopped. "+
			"For a new row, use another title or agentKey.")
	}
	isolated := r.isolated()
	if t.Access == session.Read && (isolated || r.Access == "") {
		notes = append(notes, "This task has only read access: it cannot change files.")
	}
	if lacks := s.Providers.Get(t.Provider).Lacks; lacks != nil {
		for _, lack := range lacks(t.Access) {
			notes = append(notes, fmt.Sprintf("%s %s.", t.Provider, lack))
		}
	}
	if isolated && r.Base != "" && git.At(c.dir).CommitOf("HEAD") == task.Base {
		notes = append(notes, "With that base, your uncommitted files are not in the new worktree.")
	}
	if isolated {
		from := git.Find(c.dir).Place
		notes = append(notes, s.Store.SayOnce("missing "+from.Repo, func() string { return worktree.Missing(from.Path) })...)
	}
	if writer := s.writerBeside(r.WorktreeOf); writer != "" && t.Access == session.Read && len(task.After) == 0 {
		notes = append(notes, writer+" has yet to finish in that worktree, and a read task does not wait for it unless it is in after.")
	}
	switch {
	case !t.Status.Active() || c.person:
	case c.depth > 0 || !s.Waker().Reaches(c.Parent):
		notes = append(notes, "You will not be woken when it ends: wait for it with task_status or workflow_status.")
	case s.Waker().HoldsFailures(c.Parent):
		notes = append(notes, "Your tasks have failed three times running, "+
			"so you will not be woken if this one fails too. The user will be told.")
	}
	return notes
}

func leftNote(left []worktree.Left) []string {
	var paths []string
	for _, l := range left {
		paths = append(paths, l.Path)
	}
	if len(paths) == 0 {
		return nil
	}
	return []string{"muster commits no secrets, bulk or outside links, so the new worktree lacks these of yours: " +
		worktree.Named(paths) + "."}
}

// writerBeside returns the id of an active task that may write in a task's worktree, or "".
// It looks at that task and its group, and so never reads a thread's whole history.
func (s Service) writerBeside(id string) string {
	l, host, err := ledger.Find(s.Store, id)
	if err != nil {
		return ""
	}
	tasks := []*ledger.Task{host}
	if host.Workflow != nil {
		for _, row := range cmp.Or(l.Group(host.Workflow.ID), &ledger.Group{}).Rows {
			tasks = append(tasks, row.Attempts...)
		}
	}
	for _, t := range tasks {
		if t.Worktree == host.Worktree && t.Status.Active() && t.Access.Exceeds(session.Read) {
			return t.ID
		}
	}
	return ""
}
