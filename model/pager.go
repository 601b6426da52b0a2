package model

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"muster/view"
)

// pager scrolls the lines of a mode that takes the place of the rows. The zero pager is at the top.
// Bubbles' viewport would measure every line for every frame, and an answer can have thousands.
type pager struct{ top, height, length int }

// page is window for a short text.
func (p *pager) page(text string, height int) *view.Page {
	return p.window(strings.Split(text, "\n"), height)
}

// window fits the pager to its lines and its room, and returns the part in sight.
func (p *pager) window(lines []string, height int) *view.Page {
	p.height = max(height, 1)
	p.length = len(lines)
	p.scrollTo(p.top)
	end := min(p.top+p.height, p.length)
	return &view.Page{Lines: lines[p.top:end], Above: p.top, Below: p.length - end}
}

func (p *pager) scrollTo(top int) { p.top = max(min(top, p.length-p.height), 0) }

// inSight reports whether a line was on the page that was last shown.
func (p *pager) inSight(line int) bool { return line >= p.top && line < p.top+p.height }

// reveal scrolls as little as brings a line into sight.
func (p *pager) reveal(line int) { p.scrollTo(min(max(p.top, line+1-p.height), line)) }

// scroll moves the page that was last shown, and reports whether the message was one that scrolls.
func (p *pager) scroll(msg tea.Msg) bool {
	switch msg := msg.(type) {
	case tea.MouseWheelMsg:
		p.scrollTo(p.top + wheelLines(msg))
		return true
	case tea.KeyPressMsg:
		return p.press(msg)
	}
	return false
}

func (p *pager) press(msg tea.KeyPressMsg) bool {
	switch msg.String() {
	case "j", "down":
		p.scrollTo(p.top + 1)
	case "k", "up":
		p.scrollTo(p.top - 1)
	case "pgdown", "space", "ctrl+f":
		p.scrollTo(p.top + p.height)
	case "pgup", "b", "ctrl+b":
		p.scrollTo(p.top - p.height)
	case "ctrl+d":
		p.scrollTo(p.top + p.height/2)
	case "ctrl+u":
		p.scrollTo(p.top - p.height/2)
	case "g", "home":
		p.scrollTo(0)
	case "G", "end":
		p.scrollTo(p.length)
	default:
		return false
	}
	return true
}
