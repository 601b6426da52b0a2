package view

import (
	"cmp"

	"muster/internal/board"
	"muster/internal/session"
)

// Kind says what a row shows.
type Kind int

// The kinds of row. Those from SessionRow on can hold the cursor.
const (
	blankRow Kind = iota
	cardRow
	phaseLineRow
	noteRow
	// headingRow is the title of the phase whose tasks follow.
	headingRow
	// failuresRow names the failed agents of the folded group above it.
	failuresRow
	// previewRow is the preview of the session or agent above it.
	previewRow
	// factsRow is where the selected row runs, and what it has used.
	factsRow
	// branchRow is the branch of the task above it.
	branchRow
	SessionRow
	GroupRow
	// CountRow stands for a stretch of done agents.
	CountRow
	AgentRow
	// FoldedCardRow stands for a whole card. Its Session is the one that most wants the user.
	FoldedCardRow
	// LeftCardRow is a card that its agents have left. Its Session is an empty one that has exited.
	LeftCardRow
)

// Row is one line of the board, with all that it lies under.
type Row struct {
	Kind Kind
	// ID is stable and unique among the rows that can hold the cursor.
	ID      string
	Card    *board.Card
	Session *board.Session
	Group   *board.Group
	Agent   *board.Agent
	// Open applies to the rows that fold.
	Open bool
	// text is a note or a phase's title, and tally counts the agents that the row stands for.
	text  string
	tally board.Tally
	// depth is how many subagents the row lies under.
	depth int
	// opens is the title of the phase whose first row this is.
	opens string
	// standsFor is the title of the phase that a count stands for whole.
	standsFor string
	// index says which line of a preview or of the facts this is, and most how many a preview may take.
	index, most int
	// selected is set, as they are drawn, on the cursor's row and the lines that it gains.
	selected bool
	// wrapped means that the selected row's preview stands under it.
	wrapped bool
}

// Subject returns the session, group or agent that the row shows. A count's is its group.
func (r Row) Subject() board.Subject {
	return board.Subject{Card: r.Card, Session: r.Session, Group: r.Group, Agent: r.Agent}
}

// RowOf returns a subject's row, whether or not it is laid out.
func RowOf(s board.Subject) Row {
	r := Row{Kind: SessionRow, ID: s.FullID(), Card: s.Card, Session: s.Session, Group: s.Group, Agent: s.Agent}
	switch {
	case s.Agent != nil:
		r.Kind = AgentRow
	case s.Group != nil:
		r.Kind = GroupRow
	}
	return r
}

// Selectable reports whether the cursor can rest on the row.
func (r Row) Selectable() bool { return r.Kind >= SessionRow }

// Folds reports whether the row opens and closes.
func (r Row) Folds() bool { return r.Kind == GroupRow || r.Kind == CountRow || r.Kind == FoldedCardRow }

// FoldID returns the id under which Folds has a row that folds. A phase's counts share one, since they grow and merge.
func (r Row) FoldID() string {
	if r.Kind == CountRow {
		return r.Group.ID + "/done in " + r.text
	}
	return r.ID
}

// CountsPhaseOf reports whether the row is a count in the phase of an agent's row, or of another count.
func (r Row) CountsPhaseOf(other Row) bool {
	if r.Kind != CountRow || other.Group == nil || other.Group.ID != r.Group.ID {
		return false
	}
	return other.Kind == CountRow && other.text == r.text || other.Kind == AgentRow && other.Agent.Phase == r.text
}

// IsCardTitle reports whether the row heads an open card.
func (r Row) IsCardTitle() bool { return r.Kind == cardRow }

// State returns the state that the row leads with.
func (r Row) State() session.State {
	switch {
	case r.Kind == CountRow:
		return session.Done
	case r.Agent != nil:
		return r.Agent.State
	case r.Group != nil:
		return r.Group.Shown()
	case r.Session != nil:
		return cmp.Or(r.Session.Outcome, r.Session.State)
	}
	return ""
}

// Active returns the delegated tasks that stopping the row would cancel.
func (r Row) Active() []string {
	switch r.Kind {
	case AgentRow:
		return r.Agent.Active
	case GroupRow:
		return r.Group.Active
	}
	return nil
}

// IsTask reports whether the row is a delegated task's.
func (r Row) IsTask() bool { return r.Subject().IsTask() }

// died reports whether the row's session vanished in the middle of a turn. Its preview says so.
func (r Row) died() bool { return r.Session.Note == board.NoteDied }

// Unseen reports whether the row holds a result that the user has yet to look at.
func (r Row) Unseen() bool {
	switch r.Kind {
	case SessionRow:
		return r.Session.Unseen
	case GroupRow:
		return r.Session.Missed(r.Group.State, r.Group.UpdatedAt)
	}
	return false
}
