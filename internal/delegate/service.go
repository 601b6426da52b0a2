package delegate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"time"

	"muster/internal/config"
	"muster/internal/ledger"
	"muster/internal/provider"
	"muster/internal/store"
	"muster/internal/text"
)

// pollEvery is how soon a wait sees a change. A poll costs two stats and one look at each supervisor.
const pollEvery = 100 * time.Millisecond

// Service carries out the operations that the MCP tools and the command line share.
type Service struct {
	Providers provider.Set
	Store     store.Store
	// Binary is the path by which to run muster again.
	Binary string
	// Limits are as the settings had them when this process began.
	Limits config.Limits
	// Announce has the user alerted to what has just changed, with or without a dashboard.
	Announce func() error
}

// unreadable says what to do about records that cannot be read.
func unreadable(faults error) error {
	return fmt.Errorf("%w\nmuster will not overwrite it; ask the user to restore it or move it away", faults)
}

func active(l *store.Ledger, seq int) bool {
	t := l.Task(seq)
	return t != nil && t.Status.Active()
}

// await keeps the ledger fresh until done, the time is up or ctx ends.
func await(ctx context.Context, l *store.Ledger, timeout time.Duration, done func() bool) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for !done() && ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-time.After(pollEvery):
		}
		l.Refresh()
	}
}

// find returns a task, and the part of its ledger that has its row, conversation and worktree.
func (s Service) find(id string) (*store.Ledger, *ledger.Task, error) {
	l, t, err := s.findAlone(id)
	if err == nil {
		l.FollowRow(t)
	}
	return l, t, err
}

// findAlone reads no record but the task's own.
func (s Service) findAlone(id string) (*store.Ledger, *ledger.Task, error) {
	l, t := s.Store.Task(id)
	if t != nil {
		return l, t, nil
	}
	if _, seq, ok := store.ParseTaskID(id); ok {
		if _, err := store.Read[ledger.Task](l.TaskPath(seq)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, nil, err
		}
	}
	return nil, nil, fmt.Errorf("there is no task %q; use a taskId that delegate_task or workflow_status returned", text.Line(id))
}

// Task reports on a task, after waiting up to timeout for its end.
func (s Service) Task(ctx context.Context, id string, timeout time.Duration) (TaskReport, error) {
	l, t, err := s.find(id)
	if err != nil {
		return TaskReport{}, err
	}
	await(ctx, l, timeout, func() bool { return !active(l, t.Seq) })
	keepAbandonedWork(l, l.Task(t.Seq))
	return taskReport(l, cmp.Or(l.Task(t.Seq), t))
}

func markEnded(t *ledger.Task, status ledger.TaskStatus) {
	t.Status = status
	t.EndedAt = time.Now().UTC()
	t.UpdatedAt = t.EndedAt
}

var errRecordGone = errors.New("the task's record has gone")

// amend rewrites a task's record, unless the edit changes nothing.
func amend(l *store.Ledger, seq int, edit func(*ledger.Task)) error {
	return l.Change(func() error {
		was := l.Task(seq)
		if was == nil {
			return errRecordGone
		}
		t := *was
		edit(&t)
		if reflect.DeepEqual(&t, was) {
			return nil
		}
		return l.SaveTask(&t)
	})
}
