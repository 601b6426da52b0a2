package model

import (
	tea "charm.land/bubbletea/v2"

	"muster/internal/board"
	"muster/view"
)

// filtering is the mode in which text goes into the filter. Other keys and the mouse work as in browsing.
// docs/performance.md says why it does not use Bubbles' textinput.
type filtering struct{}

func (m *Model) startFiltering() tea.Cmd {
	m.mode = filtering{}
	return nil
}

func (f filtering) update(m *Model, msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyPressMsg:
		return f.press(m, msg)
	case tea.PasteMsg:
		m.setFilter(board.Text(m.screen.Filter + msg.Content))
		return nil
	}
	return browsing{}.update(m, msg)
}

func (filtering) press(m *Model, msg tea.KeyPressMsg) tea.Cmd {
	text := []rune(m.screen.Filter)
	switch msg.String() {
	case "enter":
		m.mode = browsing{}
	case "esc":
		m.mode = browsing{}
		text = nil
	case "ctrl+u":
		text = nil
	case "backspace":
		text = text[:max(len(text)-1, 0)]
	case "space":
		text = append(text, ' ')
	default:
		if msg.Text == "" {
			return browsing{}.update(m, msg)
		}
		text = append(text, []rune(msg.Text)...)
	}
	m.setFilter(string(text[:min(len(text), board.TextLimit)]))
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

// escape clears the filter, and with none closes a popup.
func (m *Model) escape() tea.Cmd {
	if m.screen.Filter == "" && m.QuitOnJump {
		return tea.Quit
	}
	m.setFilter("")
	return nil
}
