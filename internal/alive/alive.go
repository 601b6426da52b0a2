// Package alive says which sessions are open just now. It reads no run, no ledger and nothing of git.
package alive

import (
	"time"

	"muster/hookrecv"
	"muster/indexer"
	"muster/internal/join"
	"muster/internal/panes"
	"muster/internal/provider"
	"muster/internal/store"
)

// Sessions returns the sessions that have not exited, with or without hooks.
func Sessions(s store.Store, providers provider.Set) []join.Observed {
	return gather(s, providers).Live(time.Now())
}

// Everyone also returns those that have exited, and still have a record.
func Everyone(s store.Store, providers provider.Set) []join.Observed {
	return gather(s, providers).WithNesting().WithResumes().Sessions
}

func gather(s store.Store, providers provider.Set) join.Facts {
	files := indexer.New(s, providers)
	files.Brief = true
	facts := files.Sessions(hookrecv.NewReceiver(s, providers).Check())
	// A shared server outlives its threads, and only the panes tell which are still open. If tmux cannot say, they all count.
	binder := panes.NewBinder(s, providers)
	binder.HooksOnly = true
	facts, _ = binder.Bind(facts)
	facts.Sessions = providers.Conclude(facts.Sessions, time.Now())
	return facts
}
