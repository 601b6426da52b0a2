package model

import (
	"charm.land/bubbles/v2/key"

	"muster/internal/board"
	"muster/view"
)

// hints returns the keys that work on the selected row, the most useful first, and then the help's.
func (m *Model) hints() []key.Binding {
	row, ok := m.selected()
	if m.inHistory() {
		return m.historyHints(row)
	}
	if !ok {
		return []key.Binding{hint("n", "new"), hint("H", "history"), hint("q", "quit"), hint("?", "help")}
	}
	var hints []key.Binding
	offer := func(works bool, label, description string) {
		if works {
			hints = append(hints, hint(label, description))
		}
	}
	folded := row.Kind == view.FoldedCardRow
	asks := asksUser(row.Subject())
	answerable := asks && (m.Desk.Reaches(row.Subject()) || row.IsTask() && row.Card.Host == "")
	hears := listenerOf(row).WhyDeaf() == "" && !folded
	ownsWork := m.Lander != nil && row.Card.Host == "" && !isDelegated(row) && row.Card.Busy() == nil && row.Card.Git != nil
	verdict := row.Card.Verdict()
	offer(answerable, "a", "answer")
	offer(ownsWork && verdict == board.Ready && row.Card.Git.OnBranch, "L", "land")
	offer(ownsWork && verdict == board.Landed && row.Card.Git.OnBranch, "X", "remove")
	offer(folded, "space", "unfold")
	offer(whyNoJump(row) == "", "↵", jumpVerb(row))
	offer(asks && !answerable, "a", "read")
	offer(row.Card.Host == "" && len(row.Active()) > 0, "x", "stop")
	offer(hears && !row.State().Live(), "r", "reply")
	offer(!folded && row.Kind != view.LeftCardRow, "i", "detail")
	offer(hasDiff(row), "v", "diff")
	offer(m.othersCall(row), "tab", "next")
	offer(ownsWork && row.Card.Git.HasUnlandedWork() && row.Card.Git.OnBranch && verdict != board.Ready, "L", "land")
	offer(ownsWork && row.Card.Git.HasUnlandedWork() && row.Card.Git.HasCheck && verdict != board.Checking, "c", "check")
	if m.Lander != nil && isDelegated(row) && !row.State().Live() {
		offer(len(tasksOf(row, board.Applying)) > 0, "L", "apply")
		offer(len(tasksOf(row, board.Removing)) > 0, "X", "clean")
	}
	offer(hears && row.State().Live() && !row.IsTask(), "r", "prompt")
	offer(m.mayInterrupt(row), "x", "interrupt")
	offer(hears && hasDiff(row), "R", "review")
	offer(row.Folds() && row.Open, "space", "fold")
	offer(row.Folds() && !row.Open && !folded, "space", "unfold")
	offer(m.hasUnseen(), "m", "seen")
	offer(isOver(row), "d", "dismiss")
	offer(!row.Folds() && m.foldTarget(row) != "", "space", "fold")
	return append(hints, hint("n", "new"), hint("?", "help"))
}

// jumpVerb says what enter does on a row.
func jumpVerb(row view.Row) string {
	switch {
	case row.IsTask():
		return "open"
	case resumes(row) != "":
		return "resume"
	}
	return "focus"
}

// othersCall reports whether tab has anywhere to go from a row. Every frame asks, so it sorts nothing.
func (m *Model) othersCall(row view.Row) bool {
	for card, session := range m.screen.Snapshot.Sessions() {
		if card.Calls(session) && rowOf(session) != row.ID && m.keeps(session) {
			return true
		}
	}
	return false
}

// hasUnseen reports whether m has anything to mark.
func (m *Model) hasUnseen() bool {
	for card, session := range m.screen.Snapshot.Sessions() {
		if m.canMarkSeen(card, session) {
			return true
		}
	}
	return false
}

// isOver reports whether the row is one that has ended and can be dismissed.
func isOver(row view.Row) bool {
	switch row.Kind {
	case view.GroupRow:
		return !row.Group.State.Live()
	case view.AgentRow:
		return row.Group == nil && row.IsTask() && !row.Agent.State.Live()
	case view.SessionRow, view.LeftCardRow:
		return row.Session.Dismissable()
	}
	return false
}

// hasDiff reports whether v has something to show. A running task's changes are not counted until it ends.
func hasDiff(row view.Row) bool {
	switch {
	case row.Card.Host != "":
		return false
	case row.IsTask() && row.Agent.Branch != "":
		return row.Agent.State.Live() || row.Agent.Insertions+row.Agent.Deletions > 0
	}
	return row.Card.Git.HasWork()
}
