package delegate

import (
	"context"
	"errors"
	"os"
	"slices"
	"syscall"
	"time"

	"muster/internal/provider"
	"muster/internal/store"
)

const (
	// exitGrace is how long a child that has finished may take to exit.
	exitGrace = 3 * time.Second
	// wakeGrace takes its place once a child has had background work, whose end may start another turn.
	wakeGrace = 15 * time.Second
	// roomPoll is how often a full disk is tried again.
	roomPoll = 500 * time.Millisecond
)

// finished reports whether a child has ended its turn and waits for nothing.
func finished(p provider.Progress) bool {
	return p.Resting && !slices.ContainsFunc(p.Unfinished, func(work provider.Work) bool { return !work.Stopped })
}

// exitDeadline passes when a child has finished and still does not exit.
type exitDeadline struct {
	// passed is nil while the child is at work.
	passed <-chan time.Time
}

func (d *exitDeadline) update(p provider.Progress) {
	switch {
	case !finished(p):
		d.passed = nil
	case d.passed != nil:
	case p.MayWake:
		d.passed = time.After(wakeGrace)
	default:
		d.passed = time.After(exitGrace)
	}
}

// keepAnswer saves the child's last words if they are its result, and otherwise drops any that were saved early.
func (v supervisor) keepAnswer(ctx context.Context, id string, p provider.Progress, failure error) error {
	stoppedAfterAnswering := ctx.Err() != nil && p.Resting && p.Answer != ""
	if failure == nil || errors.Is(failure, errCutOff) || stoppedAfterAnswering {
		return v.whenThereIsRoom(ctx, id, func() error { return v.ledger.SaveSideFile(v.seq, store.ResultFile, p.Answer) })
	}
	_ = os.Remove(v.ledger.SideFile(v.seq, store.ResultFile)) // There is seldom one.
	return nil
}

// whenThereIsRoom repeats a write for as long as the disk is full, or until ctx ends. The task's raw output makes way first.
func (v supervisor) whenThereIsRoom(ctx context.Context, id string, write func() error) error {
	err := write()
	for errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		if os.Remove(v.Store.Output(id)) != nil {
			select {
			case <-ctx.Done():
				return write()
			case <-time.After(roomPoll):
			}
		}
		err = write()
	}
	return err
}
