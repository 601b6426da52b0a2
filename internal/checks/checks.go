// Package checks holds the record of the latest muster.check in a person's worktree.
package checks

import (
	"context"
	"time"

	"muster/internal/board"
	"muster/internal/git"
	"muster/internal/proc"
	"muster/internal/store"
	"muster/internal/text"
)

// Record is one run of the check.
type Record struct {
	State    board.CheckState `json:"state"`
	Process  proc.Process     `json:"process"`
	Command  string           `json:"command"`
	Headline string           `json:"headline,omitempty"`
	Tail     string           `json:"tail,omitempty"`
	EndedAt  time.Time        `json:"ended_at,omitzero"`
	// Content is that of the files that were checked.
	Content string `json:"content,omitempty"`
}

// Path returns where the record of a worktree's check lies.
func Path(s store.Store, top string) string { return s.Path(store.Checks, store.Key(top)) }

// Running reports whether there is a check whose process is still at it.
func (c *Record) Running() bool {
	return c != nil && c.State == board.CheckRunning && proc.Alive(c.Process)
}

// For returns what the record says of a worktree as a look has found it. It is nil for no check, or one that was killed.
func (c *Record) For(ctx context.Context, w *git.Work) *board.Check {
	if c == nil || c.State == board.CheckRunning && !c.Running() {
		return nil
	}
	check := &board.Check{State: c.State, EndedAt: c.EndedAt, Command: text.Line(c.Command), Headline: c.Headline, Tail: c.Tail}
	if c.State != board.CheckRunning {
		content, err := w.Content(ctx)
		check.Stale = err != nil || content != c.Content
	}
	return check
}
