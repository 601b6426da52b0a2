package feed

import (
	"cmp"
	"context"

	"muster/internal/board"
)

// Wait follows the row that find picks until it is neither working nor queued, and returns its state.
// If ctx ends first, it returns the last state with ctx's error.
func (f *Feed) Wait(ctx context.Context, find func(board.Snapshot) (board.Subject, error)) (board.State, error) {
	f.Once()
	row, err := find(f.Sure())
	if err != nil {
		return "", err
	}
	state := row.State()
	if !underWay(state) {
		return state, nil
	}
	following, stop := context.WithCancel(ctx)
	defer stop()
	err = f.Run(following, func(b board.Snapshot) {
		if !underWay(state) {
			return
		}
		if found, err := find(b); err == nil {
			state = found.State()
		} else {
			state = stateOf(row, b)
		}
		if !underWay(state) {
			stop()
		}
	})
	if underWay(state) {
		err = cmp.Or(err, ctx.Err())
	}
	return state, err
}

func underWay(s board.State) bool { return s == board.Working || s == board.Queued }

// stateOf returns how a row of an earlier board stands on b, which it may have left, or where its id may now be shared.
func stateOf(row board.Subject, b board.Snapshot) board.State {
	sessionLives := false
	for other := range b.Subjects() {
		if other.FullID() == row.FullID() {
			return other.State()
		}
		sessionLives = sessionLives || other.Session.ID == row.Session.ID && other.Session.State != board.Exited
	}
	switch {
	case row.Group == nil && row.Agent == nil:
		return board.Exited
	case !sessionLives && row.Group == nil && row.Agent.Task == "":
		// A subagent ends with its session's process.
		return board.Stopped
	}
	return board.Unknown
}
