package model

import tea "charm.land/bubbletea/v2"

// zoom is whether the dashboard has zoomed its pane. One change is under way at a time.
type zoom struct {
	// restore is nil while it has not.
	restore func()
	busy    bool
}

// followZoom zooms the pane for as long as a form wants that.
func (m *Model) followZoom(msg tea.Msg) tea.Cmd {
	if changed, isNews := msg.(zoom); isNews {
		m.zoom = changed
	}
	a, isAnswering := m.mode.(*answering)
	wanted := isAnswering && a.form != nil && a.form.zooms
	restore := m.zoom.restore
	if m.zoom.busy || wanted == (restore != nil) {
		return nil
	}
	m.zoom = zoom{busy: true}
	return func() tea.Msg {
		if wanted {
			return zoom{restore: m.effects.Zoom()}
		}
		restore()
		return zoom{}
	}
}
