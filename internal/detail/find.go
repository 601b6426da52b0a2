package detail

import (
	"fmt"
	"strings"

	"muster/internal/board"
	"muster/internal/ledger"
	"muster/internal/text"
)

// Find returns the row that an id names: a session's, group's or agent's `id`, a `task_id`, or PARENT/ID for
// an agent whose id others share. Failing those, it takes a `run_id`, a `thread`, or a task that has left the board.
func (r Reader) Find(snapshot board.Snapshot, id string) (board.Subject, error) {
	var named, aliased []board.Subject
	for s := range snapshot.Subjects() {
		switch {
		case id == "":
		case id == s.ID() || id == s.FullID() || s.Agent != nil && id == s.Agent.Task:
			named = append(named, s)
		case id == alias(s):
			aliased = append(aliased, s)
		}
	}
	if len(named) == 0 {
		named = aliased
	}
	if len(named) == 1 {
		return named[0], nil
	}
	if len(named) > 1 {
		return board.Subject{}, ambiguity(id, named)
	}
	if _, t := ledger.Lookup(r.Store, id); t != nil {
		return board.Subject{Card: &board.Card{}, Session: &board.Session{}, Agent: t.Agent()}, nil
	}
	return board.Subject{}, fmt.Errorf("nothing on the board has the id %q; `muster status --json` lists the ids", id)
}

func alias(s board.Subject) string {
	switch {
	case s.Agent != nil:
		return s.Agent.Thread
	case s.Group != nil:
		return s.Group.RunID
	}
	return s.Session.Thread
}

func ambiguity(id string, rows []board.Subject) error {
	var choices strings.Builder
	for _, s := range rows {
		fmt.Fprintf(&choices, "\n  %s  %s", text.Line(s.FullID()), s.Summary().Title)
	}
	return fmt.Errorf("%d rows have the id %q; name one of these:%s", len(rows), id, choices.String())
}
