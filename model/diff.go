package model

import (
	tea "charm.land/bubbletea/v2"

	"muster/view"
)

// showDiff pages the work of the selected task's worktree, or else of the selected card.
func (m *Model) showDiff() tea.Cmd {
	row, ok := m.selected()
	if !ok {
		return nil
	}
	return m.showDiffOf(row)
}

func (m *Model) showDiffOf(row view.Row) tea.Cmd {
	var task string
	switch {
	case row.Card.Host != "":
		m.say("Its files are on " + row.Card.Host + ".")
		return nil
	case row.IsTask() && row.Agent.Branch != "":
		task = row.Agent.Task
	case row.Card.Repository == "":
		m.say("This folder is not in git.")
		return nil
	}
	return func() tea.Msg {
		pager, err := m.effects.Diff(row.Card, task)
		switch {
		case err != nil:
			return cannot("show the diff", err)
		case pager == nil:
			return Say("No changes.")
		}
		return tea.Exec(pager, pagerClosed)()
	}
}

func pagerClosed(err error) tea.Msg {
	if err != nil {
		return cannot("show the diff", err)
	}
	return nil
}
