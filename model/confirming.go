package model

import (
	tea "charm.land/bubbletea/v2"

	"muster/view"
)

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
