package cli

import (
	"context"
	"errors"
	"slices"

	"muster/internal/attention"
	"muster/internal/board"
	"muster/internal/remote"
	"muster/internal/tmux"
)

// effects is what the dashboard's keys do.
type effects struct{ *app }

func (e effects) Focus(s *board.Session) error {
	return e.move(func() error { return e.visits().Visit(s.Location(), tmux.Here(e.client)) })
}

// move lets `next --back` undo a move from the popup.
func (e effects) move(move func() error) error {
	if e.client == "" {
		return move()
	}
	client, err := tmux.Here(e.client).Find()
	if err != nil {
		return err
	}
	return attention.Jumper{Visits: e.visits(), Client: client}.Leave(move)
}

func (e effects) MarkSeen(visits []board.Visit) error { return e.visits().MarkSeen(visits) }

func (e effects) Zoom() (restore func()) {
	if e.client != "" { // A popup is in no pane.
		return func() {}
	}
	return tmux.Here("").Zoom()
}

func (e effects) Stop(tasks []string) error {
	return e.service().Cancel(tasks...)
}

func (e effects) Open(a *board.Agent) error {
	windowName := string(a.Provider) + " task"
	return e.move(func() error {
		return tmux.OpenWindow(tmux.Here(e.client), e.tmuxEnvironment(), windowName, e.binary, "task", "open", a.Task)
	})
}

func (e effects) Dismiss(dismissals []board.Dismissal) error {
	if err := e.setDismissed(dismissals, false); err != nil {
		return err
	}
	return e.store.PushUndo(dismissals)
}

// Undo passes over the steps that were undone in another way.
func (e effects) Undo() (bool, error) {
	for {
		step, err := e.store.PopUndo()
		if step == nil {
			return false, err
		}
		step = slices.DeleteFunc(step, func(d board.Dismissal) bool {
			_, _, isRemote := remote.Split(d.ID)
			return !isRemote && !e.store.InForce(d)
		})
		if len(step) > 0 {
			return true, e.setDismissed(step, true)
		}
	}
}

// setDismissed makes or undoes each dismissal, on the host whose group it is.
func (e effects) setDismissed(dismissals []board.Dismissal, undo bool) error {
	var errs []error
	for _, dismissal := range dismissals {
		host, id, isRemote := remote.Split(dismissal.ID)
		switch {
		case isRemote:
			errs = append(errs, host.Dismiss(context.Background(), id, undo))
		case undo:
			errs = append(errs, e.store.Restore([]board.Dismissal{dismissal}))
		default:
			errs = append(errs, e.store.Dismiss([]board.Dismissal{dismissal}))
		}
	}
	return errors.Join(errs...)
}
