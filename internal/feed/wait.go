package feed

import (
	"cmp"
	"context"
	"time"

	"muster/internal/board"
	"muster/internal/session"
	"muster/internal/store"
)

// taskPoll is how soon a wait sees the end of a task that is not on the board.
const taskPoll = 250 * time.Millisecond

// Wait follows the row that find picks until it is neither working nor queued, and returns its state.
// If ctx ends first, it returns the last state with ctx's error.
func (f *Feed) Wait(ctx context.Context, find func(board.Snapshot) (board.Subject, error)) (session.State, error) {
	f.Once()
	latest := f.Sure()
	row, err := find(latest)
	if err != nil {
		return "", err
	}
	state := f.outcome(row, row.State())
	if !underWay(state) {
		return state, nil
	}
	following, stop := context.WithCancel(ctx)
	defer stop()
	boards := make(chan board.Snapshot)
	ended := make(chan error, 1)
	go func() {
		ended <- f.Run(following, func(b board.Snapshot) {
			select {
			case boards <- b:
			case <-following.Done():
			}
		})
	}()
	for underWay(state) {
		var poll <-chan time.Time
		if row.Agent != nil && row.Agent.Task != "" {
			// A dismissed task changes no board.
			poll = time.After(taskPoll)
		}
		select {
		case err := <-ended:
			return state, cmp.Or(err, ctx.Err())
		case latest = <-boards:
		case <-poll:
		}
		if found, err := find(latest); err == nil {
			state = f.outcome(found, found.State())
		} else {
			state = f.outcome(row, stateOf(row, latest))
		}
	}
	stop()
	return state, <-ended
}

// outcome returns, in place of exited, how a session's last turn ended, if it had ended.
func (f *Feed) outcome(row board.Subject, state session.State) session.State {
	if state != session.Exited || row.Session.Died() {
		return state
	}
	s := f.store
	record, err := store.Read[session.Record](s.Path(store.Sessions, row.Session.ID))
	if err == nil && (record.Turn == session.Done || record.Turn == session.Failed) {
		return record.Turn
	}
	return state
}

func underWay(s session.State) bool { return s == session.Working || s == session.Queued }

// stateOf returns how a row of an earlier board stands on b, which it may have left, or where its id may now be shared.
func stateOf(row board.Subject, b board.Snapshot) session.State {
	sessionLives := false
	for other := range b.Subjects() {
		if other.FullID() == row.FullID() {
			return other.State()
		}
		sessionLives = sessionLives || other.Session.ID == row.Session.ID && other.Session.State != session.Exited
	}
	switch {
	case row.Group == nil && row.Agent == nil:
		return session.Exited
	case !sessionLives && row.Group == nil && row.Agent.Task == "":
		// A subagent ends with its session's process.
		return session.Stopped
	}
	return session.Unknown
}
