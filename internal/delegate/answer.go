package delegate

import (
	"context"
	"errors"
	"os"
	"syscall"
	"time"

	"muster/internal/provider"
	"muster/internal/store"
)

// roomPoll is how often a full disk is tried again.
const roomPoll = 500 * time.Millisecond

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
