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
		Parent: board.Parent{Provider: l.Provider, Thread: l.Thread, Dir: l.Dir}, Title: t.title, Workflow: member,
		Provider: t.provider, Model: t.model, Preview: t.last, Tokens: 9_000 + 130*(t.to-t.from), Status: board.TaskRunning,
	}
	key := l.store.LedgerKey(l.Thread)
	l.at(t.from, func() {
		ledger := l.store.Ledger(key)
		record.Seq, record.ID = ledger.Next()
		record.Supervisor = l.process()
		record.CreatedAt = l.now
		record.StartedAt = l.now
		record.UpdatedAt = l.now
		if t.to > 0 {
			record.UpdatedAt = board.Latest(l.now, l.opening)
		}
		l.check(ledger.SaveTask(&record))
	})
	l.at(t.to, func() {
		ledger := l.store.Ledger(key)
		if stored := ledger.Task(record.Seq); stored == nil || !stored.Status.Active() {
			return // The user has stopped it.
		}
		record.Status = board.TaskCompleted
		record.UpdatedAt = l.now
		record.EndedAt = l.now
		l.check(ledger.SaveTask(&record))
	})
}
