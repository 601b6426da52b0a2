package demo

import (
	"muster/internal/actor"
	"muster/internal/board"
	"muster/internal/ledger"
	"muster/internal/session"
	"muster/internal/text"
)

// task is a delegated one. Its calls are spread over its time.
type task struct {
	phase          int
	title, model   string
	provider       session.Provider
	access         session.Access
	from, to       int
	prompt, result string
	calls          []call
}

// delegate writes the records that a supervisor would.
func (l lead) delegate(name string, phases []string, t task) {
	member := &ledger.Membership{ID: "demo", Name: name, Phase: board.Phase{Index: t.phase}}
	for i, title := range phases {
		member.Phases = append(member.Phases, board.Phase{Index: i, Title: title})
	}
	record := ledger.Task{
		Parent: ledger.Parent{Provider: l.Provider, Thread: l.Thread, Dir: l.Dir}, Title: t.title, Workflow: member,
		Provider: t.provider, Model: t.model, Access: t.access, Dir: l.Dir, Status: ledger.TaskRunning,
	}
	key := func() *ledger.Ledger { return ledger.Open(l.store, ledger.KeyOf(l.store, l.Thread)) }
	save := func() {
		record.Tokens = contextAfter(l.now.Sub(record.StartedAt))
		record.Context.Tokens = record.Tokens
		record.UpdatedAt = l.now
		l.check(key().SaveTask(&record))
	}
	l.at(t.from, func() {
		record.Seq, record.ID = key().Next()
		record.Supervisor = l.process()
		record.CreatedAt = l.now
		record.StartedAt = l.now
		l.check(actor.Write(key().SideFile(record.Seq, ledger.PromptFile), t.prompt))
		l.append(l.store.Output(record.ID), "")
		save()
	})
	// step is played unless the user has stopped the task.
	step := func(at int, play func()) {
		l.at(at, func() {
			if stored := key().Task(record.Seq); stored != nil && stored.Status.Active() {
				play()
				save()
			}
		})
	}
	for i, c := range t.calls {
		begun, ended := printed(t.provider, t.model, c)
		step(share(t.from, t.to, i, len(t.calls)), func() {
			record.Preview = string(c)
			l.append(l.store.Output(record.ID), begun+"\n")
		})
		step(share(t.from, t.to, i+1, len(t.calls)), func() { l.append(l.store.Output(record.ID), ended+"\n") })
	}
	step(t.to, func() {
		l.check(actor.Write(key().SideFile(record.Seq, ledger.ResultFile), t.result))
		record.Preview = text.Prose(t.result)
		record.Status = ledger.TaskCompleted
		record.EndedAt = l.now
	})
}
