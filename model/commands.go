package model

import (
	"fmt"

	tea "charm.land/bubbletea/v2"

	"muster/internal/board"
)

type dismissedMsg struct {
	what   string
	groups []board.Dismissal
}

// attempt runs an effect, and reports either its failure or done.
func attempt(verb string, effect func() error, done tea.Msg) tea.Cmd {
	return func() tea.Msg {
		if err := effect(); err != nil {
			return Say(fmt.Sprintf("Cannot %s: %v.", verb, err))
		}
		return done
	}
}

func (m *Model) focus() tea.Cmd {
	var jumped tea.Msg
	if m.QuitOnJump {
		jumped = tea.Quit()
	}
	r, ok := m.selected()
	switch {
	case !ok:
	case r.Card.Host != "":
		m.say("This agent runs on " + r.Card.Host + ".")
	case r.Agent != nil && r.Agent.Task != "":
		return attempt("open it", func() error { return m.effects.Open(r.Agent) }, jumped)
	case r.Session.State == board.Exited:
		m.say("Its pane has gone: the agent exited.")
	case r.Session.Machine != "":
		m.say("This agent runs on another machine or in a sandbox.")
	case r.Session.Pane == "":
		m.say("This agent has no pane to focus.")
	default:
		return attempt("focus", func() error { return m.effects.Focus(r.Session) }, jumped)
	}
	return nil
}

func (m *Model) dismiss() tea.Cmd {
	r, ok := m.selected()
	switch {
	case !ok:
	case r.Group != nil:
		return m.hide(r.Group.Name, []board.Dismissal{r.Group.Dismissal()})
	case r.Agent != nil && r.Agent.Task != "":
		return m.hide(r.Agent.Label, []board.Dismissal{r.Agent.Dismissal()})
	case r.Session.Dismissable():
		return m.hide("the session", r.Session.Dismissals())
	default:
		m.say("A running agent keeps its row.")
	}
	return nil
}

func (m *Model) dismissFinished() tea.Cmd {
	r, ok := m.selected()
	if !ok {
		return nil
	}
	var groups []board.Dismissal
	what := ""
	for _, s := range r.Card.Sessions {
		for _, w := range s.Groups {
			if !w.State.Live() {
				groups, what = append(groups, w.Dismissal()), w.Name
			}
		}
	}
	if len(groups) == 0 {
		m.say("This card has no finished groups.")
		return nil
	}
	if len(groups) > 1 {
		what = fmt.Sprintf("%d groups", len(groups))
	}
	return m.hide(what, groups)
}

func (m *Model) hide(what string, groups []board.Dismissal) tea.Cmd {
	return attempt("dismiss", func() error { return m.effects.Dismiss(groups) }, dismissedMsg{what, groups})
}

func (m *Model) undo() tea.Cmd {
	last := len(m.dismissed) - 1
	if last < 0 {
		m.say("Nothing to undo.")
		return nil
	}
	groups := m.dismissed[last]
	m.dismissed = m.dismissed[:last]
	return attempt("undo", func() error { return m.effects.Restore(groups) }, nil)
}

func (m *Model) stop() tea.Cmd {
	r, _ := m.selected()
	tasks := r.Active()
	switch {
	case r.Card != nil && r.Card.Host != "":
		m.say("Stop it on " + r.Card.Host + ".")
	case len(tasks) == 0 && r.Group != nil && r.Group.Source != board.SourceDelegated:
		m.say("Claude runs this workflow. Stop it there, in /workflows.")
	case len(tasks) == 0:
		m.say("No delegated work is running here.")
	default:
		what := "1 task"
		if len(tasks) > 1 {
			what = fmt.Sprintf("%d tasks", len(tasks))
		}
		if r.Agent != nil {
			m.say("Stop? y/n: " + r.Agent.Label)
		} else {
			m.say("Stop " + what + "? y/n: " + r.Group.Name)
		}
		m.confirmed = attempt("stop", func() error { return m.effects.Stop(tasks) }, Say("Stopped "+what+"."))
	}
	return nil
}
