package view

import "muster/internal/board"

// Memo holds the rows of the last frame as drawn. What a row points to never
// changes, so equal rows draw alike but for the time. The zero Memo is ready for use.
type Memo struct{ last, next map[drawing]string }

type drawing struct {
	row      Row
	width    int
	selected bool
	clock    string
}

func (m *Memo) draw(p painter, rows []Row, cursor string) []string {
	if m == nil {
		m = &Memo{}
	}
	if m.next == nil {
		m.last, m.next = map[drawing]string{}, map[drawing]string{}
	}
	lines := make([]string, len(rows))
	for i, r := range rows {
		if r.Kind == blankRow {
			continue
		}
		key := drawing{r, p.screen, r.Selectable() && r.ID == cursor, r.clock(p.now)}
		text, known := m.last[key]
		// A working agent's preview also counts its silence.
		if !known || r.Agent != nil && r.Agent.State == board.Working {
			text = p.render(p.row(r, key.selected))[0]
		}
		lines[i], m.next[key] = text, text
	}
	clear(m.last)
	m.last, m.next = m.next, m.last
	return lines
}
