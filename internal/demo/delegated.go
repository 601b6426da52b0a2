package demo

import "muster/internal/board"

// task is a delegated one. last is its preview.
type task struct {
	phase              int
	title, model, last string
	provider           board.Provider
	from, to           int
}

// delegate writes the records that a supervisor would.
func (l lead) delegate(name string, phases []string, t task) {
	member := &board.Membership{ID: "demo", Name: name, Phase: board.Phase{Index: t.phase}}
	for i, title := range phases {
		member.Phases = append(member.Phases, board.Phase{Index: i, Title: title})
	}
	record := board.Task{
		Parent: board.Parent{Provider: l.from.Provider, Thread: l.thread, Dir: l.dir}, Title: t.title, Workflow: member,
		Provider: t.provider, Model: t.model, Preview: t.last, Tokens: 9_000 + 130*(t.to-t.from), Status: board.TaskRunning,
	}
	key := l.store.LedgerKey(l.thread)
	l.at(t.from, func() {
		ledger := l.store.Ledger(key)
		record.Seq, record.ID = ledger.Next()
		record.Supervisor, record.CreatedAt, record.StartedAt, record.UpdatedAt = l.process(), l.now, l.now, l.now
		if t.to > 0 {
			record.UpdatedAt = board.Latest(l.now, l.opening)
		}
		l.check(ledger.SaveTask(&record))
	})
	l.at(t.to, func() {
		// The user may have stopped it.
		if ledger := l.store.Ledger(key); ledger.Task(record.Seq) != nil && ledger.Task(record.Seq).Status.Active() {
			record.Status, record.UpdatedAt, record.EndedAt = board.TaskCompleted, l.now, l.now
			l.check(ledger.SaveTask(&record))
		}
	})
}
