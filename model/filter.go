package model

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"muster/internal/board"
	"muster/view"
)

func (m *Model) startFilter() tea.Cmd {
	m.screen.Typing = true
	return nil
}

// typed takes a key into the filter, and reports whether it was one for the filter.
func (m *Model) typed(msg tea.KeyPressMsg) bool {
	text := []rune(m.screen.Filter)
	switch msg.String() {
	case "enter":
		m.screen.Typing = false
	case "esc":
		m.screen.Typing, text = false, nil
	case "ctrl+u":
		text = nil
	case "backspace":
		text = text[:max(len(text)-1, 0)]
	case "space":
		text = append(text, ' ')
	default:
		if msg.Text == "" {
			return false
		}
		text = append(text, []rune(msg.Text)...)
	}
	m.filter(string(text[:min(len(text), board.TextLimit)]))
	return true
}

func (m *Model) filter(text string) {
	m.screen.Filter = text
	m.layOut()
	m.reveal()
}

// escape clears the filter, and with none closes a popup.
func (m *Model) escape() tea.Cmd {
	if m.screen.Filter == "" && m.QuitOnJump {
		return tea.Quit
	}
	m.filter("")
	return nil
}

// next moves the cursor as `muster next` moves the user.
func (m *Model) next() tea.Cmd {
	callers := slices.DeleteFunc(m.screen.Snapshot.Callers(), func(s *board.Session) bool { return m.find(s.ID) < 0 })
	r, _ := m.selected()
	s := board.After(callers, func(s *board.Session) bool { return s == r.Session && r.Kind == view.SessionRow })
	if s == nil {
		m.say("Nobody needs you.")
		return nil
	}
	m.put(m.find(s.ID))
	m.reveal()
	return nil
}
