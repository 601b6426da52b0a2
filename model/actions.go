package model

import (
	"fmt"
	"slices"

	tea "charm.land/bubbletea/v2"

	"muster/internal/board"
	"muster/internal/session"
	"muster/internal/text"
	"muster/view"
)

// attempt returns a command that runs an effect, and reports either its failure or done.
func attempt(verb string, effect func() error, done tea.Msg) tea.Cmd {
	return func() tea.Msg {
		if err := effect(); err != nil {
			return cannot(verb, err)
		}
		return done
	}
}

func cannot(verb string, err error) Say { return Say(fmt.Sprintf("Cannot %s: %v.", verb, err)) }

func (m *Model) focus() tea.Cmd {
	row, ok := m.selected()
	if !ok {
		return nil
	}
	return m.focusRow(row)
}

func (m *Model) focusRow(row view.Row) tea.Cmd {
	var afterJump tea.Msg
	if m.QuitOnJump {
		afterJump = tea.Quit()
	}
	switch reason := whyNoJump(row); {
	case resumes(row) != "":
		return m.resume([]string{resumes(row)}, true)
	case reason != "":
		m.say(reason)
		return nil
	case row.IsTask():
		return attempt("open it", func() error { return m.effects.Open(row.Agent) }, afterJump)
	}
	target := *row.Session
	target.Pane = paneOf(row)
	return attempt("focus", func() error { return m.effects.Focus(&target) }, afterJump)
}

// whyNoJump says why enter leads nowhere from a row, or is "" if it leads somewhere.
func whyNoJump(row view.Row) string {
	switch {
	case row.Card.Host != "":
		return "This agent runs on " + row.Card.Host + "."
	case row.IsTask(), resumes(row) != "":
		return ""
	case row.Session.Machine != "":
		return "This agent runs on another machine or in a sandbox."
	case paneOf(row) != "":
		return ""
	case row.Session.State == session.Exited:
		return "Its pane has gone: the agent exited."
	}
	return "This agent has no pane to focus."
}

// paneOf returns the pane that shows a row. A teammate may have its own, but its requests open in its lead's.
func paneOf(row view.Row) string {
	if row.Agent != nil && row.Agent.Pane != "" && !row.Agent.State.NeedsUser() {
		return row.Agent.Pane
	}
	return row.Session.Pane
}

func (m *Model) dismissSelected() tea.Cmd {
	row, ok := m.selected()
	switch {
	case !ok:
		return nil
	case row.Kind == view.FoldedCardRow:
		m.say("Unfold the card to dismiss a row.")
		return nil
	case row.Kind == view.LeftCardRow:
		return m.dismiss(row.Card.Title(), row.Card.Dismissal())
	case row.Group != nil && row.Group.HasAsker():
		return m.dismiss("once it is answered", row.Group.Dismissal())
	case row.Group != nil:
		return m.dismiss(row.Group.Name, row.Group.Dismissal())
	case row.IsTask():
		return m.dismiss(row.Agent.Label, row.Agent.Dismissal())
	case row.Session.Dismissable():
		return m.dismiss("the session", row.Session.Dismissals()...)
	}
	m.say("A running agent keeps its row.")
	return nil
}

func (m *Model) dismissFinished() tea.Cmd {
	row, ok := m.selected()
	if !ok {
		return nil
	}
	var dismissals []board.Dismissal
	var what string
	for _, session := range row.Card.Sessions {
		for _, group := range session.Groups {
			if !group.State.Live() {
				dismissals = append(dismissals, group.Dismissal())
				what = group.Name
			}
		}
	}
	if len(dismissals) == 0 {
		m.say("This card has no finished groups.")
		return nil
	}
	if len(dismissals) > 1 {
		what = text.Plural(len(dismissals), "group")
	}
	return m.dismiss(what, dismissals...)
}

func (m *Model) dismiss(what string, dismissals ...board.Dismissal) tea.Cmd {
	return attempt("dismiss", func() error { return m.effects.Dismiss(dismissals) }, Say("Dismissed "+what+". u undoes."))
}

func (m *Model) undo() tea.Cmd {
	return func() tea.Msg {
		undone, err := m.effects.Undo()
		switch {
		case err != nil:
			return cannot("undo", err)
		case !undone:
			return Say("Nothing to undo.")
		}
		return nil
	}
}

func (m *Model) stop() tea.Cmd {
	row, ok := m.selected()
	switch {
	case ok && row.Card.Host != "":
		m.say("Stop it on " + row.Card.Host + ".")
	case len(row.Active()) > 0:
		m.confirmStop(row)
	case ok && m.mayInterrupt(row):
		m.confirmInterrupt(row)
	case row.Group != nil && row.Group.Source != board.SourceDelegated && !row.Group.Ended():
		m.say(view.HowToStopRun(row.Group.Source))
	case row.Kind == view.SessionRow && delegates(row.Session),
		row.Kind == view.FoldedCardRow && slices.ContainsFunc(row.Card.Sessions, delegates):
		m.say("Select the group or task to stop.")
	case row.Kind == view.SessionRow && row.State() == session.Working:
		m.say("Only its pane can interrupt this agent.")
	default:
		m.say("Nothing is running here.")
	}
	return nil
}

// delegates reports whether a session has tasks that could be stopped.
func delegates(s *board.Session) bool {
	return slices.ContainsFunc(s.Groups, func(g *board.Group) bool { return len(g.Active) > 0 }) ||
		slices.ContainsFunc(s.Subagents, func(a *board.Agent) bool { return len(a.Active) > 0 })
}

func (m *Model) confirmStop(row view.Row) {
	tasks := row.Active()
	count := text.Plural(len(tasks), "task")
	var question string
	if row.Agent != nil {
		question = "Stop? y/n: " + row.Agent.Label
	} else {
		question = "Stop " + count + "? y/n: " + row.Group.Name
		tasks = row.Group.Tasks
	}
	m.confirm(confirming{
		question: question,
		action:   attempt("stop", func() error { return m.effects.Stop(tasks) }, Say("Stopped "+count+".")),
		underWay: "Stopping.",
	})
}

// confirming is the mode in which the message is a question. y agrees and any other key declines.
// It ends when the question leaves the screen, so that y never agrees to something unseen.
type confirming struct {
	question string
	// action is what y runs, and underWay what is said meanwhile.
	action   tea.Cmd
	underWay string
}

func (m *Model) confirm(c confirming) {
	m.say(c.question)
	m.mode = c
}

func (c confirming) update(m *Model, msg tea.Msg) tea.Cmd {
	if m.messageExpired() {
		m.mode = browsing{}
		return m.mode.update(m, msg)
	}
	if press, isKey := msg.(tea.KeyPressMsg); isKey {
		m.mode = browsing{}
		if press.String() != "y" {
			return nil
		}
		m.say(c.underWay)
		return c.action
	}
	cmd := browsing{}.update(m, msg)
	if m.screen.Message != c.question {
		m.mode = browsing{}
	}
	return cmd
}

func (confirming) show(m *Model, screen view.Screen) view.Screen { return browsing{}.show(m, screen) }
