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

// workOf returns the task whose worktree has a row's work, or "" if its card has. Or else it says why there is nothing to show.
func workOf(row view.Row) (task, why string) {
	switch {
	case row.Card.Host != "":
		return "", "Its files are on " + row.Card.Host + "."
	case row.IsTask() && row.Agent.Branch != "":
		return row.Agent.Task, ""
	case row.Card.Repository == "":
		return "", "This folder is not in git."
	}
	return "", ""
}

func (m *Model) showDiffOf(row view.Row) tea.Cmd {
	task, why := workOf(row)
	if why != "" {
		m.say(why)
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
