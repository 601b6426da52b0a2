package model

import (
	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"muster/view"
)

// help is the mode that shows the keys and the marks in place of the rows. Any key that does not scroll closes it.
type help struct{ pager pager }

func (m *Model) openHelp() tea.Cmd {
	m.mode = &help{}
	return nil
}

func (h *help) update(m *Model, msg tea.Msg) tea.Cmd {
	if h.pager.scroll(msg) {
		return nil
	}
	press, isKey := msg.(tea.KeyPressMsg)
	if !isKey {
		return nil
	}
	if press.String() == "ctrl+c" {
		return tea.Quit
	}
	m.closePage()
	return nil
}

func (h *help) show(m *Model, screen view.Screen) view.Screen {
	screen.Hints = []key.Binding{hint("j k", "scroll"), hint("?", "close")}
	_, height := m.theme.Body(screen)
	screen.Page = h.pager.page(m.theme.Help(Keys(), screen.Width), height)
	return screen
}
