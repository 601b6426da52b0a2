package cli

import (
	"context"
	"errors"

	"muster/internal/board"
	"muster/internal/remote"
	"muster/internal/tmux"
)

// effects is what the dashboard's keys do.
type effects struct{ *app }

func (e effects) Focus(s *board.Session) error {
	return e.visits().Visit(s.Location(), tmux.Here(e.client))
}

func (e effects) Stop(tasks []string) error {
	return e.service().Cancel(tasks...)
}

func (e effects) Open(a *board.Agent) error {
	return tmux.OpenWindow(tmux.Here(e.client), e.tmuxEnvironment(), string(a.Provider)+" task", e.binary, "task", "open", a.Task)
}

func (e effects) Dismiss(all []board.Dismissal) error { return e.route(all, false, e.store.Dismiss) }

func (e effects) Restore(all []board.Dismissal) error { return e.route(all, true, e.store.Restore) }

// route sends each dismissal to the host whose group it is.
func (e effects) route(all []board.Dismissal, undo bool, local func([]board.Dismissal) error) (faults error) {
	for i, d := range all {
		if host, id, ok := remote.Split(d.ID); ok {
			faults = errors.Join(faults, host.Dismiss(context.Background(), id, undo))
		} else {
			faults = errors.Join(faults, local(all[i:i+1]))
		}
	}
	return faults
}

type demoEffects struct{ effects }

func (demoEffects) Open(*board.Agent) error { return errors.New("the demo's agents have no threads") }
