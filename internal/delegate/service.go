// Package delegate admits tasks and reports on them. Package run runs them, and package mcp offers this to agents.
//
// Service is the way in, for the MCP server and the command line alike:
//
//	caller.go            who asks, and with what access
//	order.go, admit.go   the limits and the record; worktree.go and followup.go say where a task runs, and after.go when
//	report.go, group.go  what the caller is told, and since when (cursor.go)
//	ask.go, diff.go      a child's question, and a look at its work
//	apply.go, clean.go   bringing work home, and tidying up
package delegate

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"muster/internal/config"
	"muster/internal/delegate/run"
	"muster/internal/ledger"
)

// Service carries out the operations that the MCP tools and the command line share.
type Service struct {
	run.Runner
	// Limits are as the settings had them when this process began.
	Limits config.Limits
	// Announce has the user alerted to what has just changed, with or without a dashboard.
	Announce func() error
}

// unreadable says what to do about records that cannot be read.
func unreadable(faults error) error {
	return fmt.Errorf("%w\nmuster will not overwrite it; ask the user to restore it or move it away", faults)
}

// Task reports on a task, after waiting up to timeout for its end.
func (s Service) Task(ctx context.Context, id string, timeout time.Duration) (TaskReport, error) {
	l, t, err := ledger.Find(s.Store, id)
	if err != nil {
		return TaskReport{}, err
	}
	run.KeepAbandonedWork(l, l.AwaitTask(ctx, timeout, t.Seq))
	return s.taskReport(l, cmp.Or(l.Task(t.Seq), t))
}
