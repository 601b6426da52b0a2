package model

import (
	tea "charm.land/bubbletea/v2"

	"muster/internal/text"
	"muster/view"
)

// filtering is the mode in which text goes into the filter. Other keys and the mouse work as in browsing.
type filtering struct{}

func (m *Model) startFiltering() tea.Cmd {
	m.mode = filtering{}
	return nil
}

func (filtering) update(m *Model, msg tea.Msg) tea.Cmd {
	if line, edits := (typed{text: m.screen.Filter}).edit(msg, false); edits {
		letters := []rune(line.text)
		m.setFilter(string(letters[:min(len(letters), text.LineLimit)]))
		return nil
	}
	press, _ := msg.(tea.KeyPressMsg)
	switch press.String() {
	case "enter":
		m.mode = browsing{}
	case "esc":
		m.mode = browsing{}
		m.setFilter("")
	default:
		return browsing{}.update(m, msg)
	}
	return nil
}

func (filtering) show(_ *Model, screen view.Screen) view.Screen {
	screen.Typing = true
	return screen
}

func (m *Model) setFilter(text string) {
	m.screen.Filter = text
	m.layOut()
	m.revealCursor()
}

// escape clears the filter, and with none closes the history or a popup.
func (m *Model) escape() tea.Cmd {
	switch {
	case m.screen.Filter != "":
	case m.inHistory():
		return m.toggleHistory()
	case m.QuitOnJump:
		return tea.Quit
	}
	m.setFilter("")
	return nil
}
