package model

import (
	"strings"

	"charm.land/bubbles/v2/viewport"
	tea "charm.land/bubbletea/v2"

	"muster/view"
)

// pager scrolls the text of a mode that takes the place of the rows. The zero pager is at the top.
type pager struct{ viewport viewport.Model }

// page fits the pager to its text and its room, and returns the part in sight.
func (p *pager) page(text string, width, height int) *view.Page {
	p.viewport.SetWidth(width)
	p.viewport.SetHeight(max(height, 1))
	p.viewport.SetContent(text)
	above := p.viewport.YOffset()
	return &view.Page{
		Lines: strings.Split(p.viewport.View(), "\n"),
		Above: above,
		Below: p.viewport.TotalLineCount() - above - p.viewport.VisibleLineCount(),
	}
}

// scroll moves the page that was last shown, and reports whether the message was one that scrolls.
func (p *pager) scroll(msg tea.Msg) bool {
	switch msg := msg.(type) {
	case tea.MouseWheelMsg:
		p.viewport.SetYOffset(p.viewport.YOffset() + wheelLines(msg))
		return true
	case tea.KeyPressMsg:
		return p.press(msg)
	}
	return false
}

func (p *pager) press(msg tea.KeyPressMsg) bool {
	switch msg.String() {
	case "j", "down":
		p.viewport.ScrollDown(1)
	case "k", "up":
		p.viewport.ScrollUp(1)
	case "pgdown":
		p.viewport.PageDown()
	case "pgup":
		p.viewport.PageUp()
	case "g":
		p.viewport.GotoTop()
	case "G":
		p.viewport.GotoBottom()
	default:
		return false
	}
	return true
}
