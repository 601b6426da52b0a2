package view

import "muster/internal/board"

// RowCache holds the rows of the last frame as drawn. What a row points to never
// changes, so equal rows draw alike but for the time. The zero RowCache is ready for use.
type RowCache struct{ last, next map[cacheKey]string }

// cacheKey is all that a row's drawing depends on.
type cacheKey struct {
	row      Row
	width    int
	selected bool
	clock    string
}

// draw returns a line for each row. A nil cache draws them all.
func (c *RowCache) draw(p painter, rows []Row, cursor string) []string {
	if c == nil {
		c = &RowCache{}
	}
	if c.next == nil {
		c.last = map[cacheKey]string{}
		c.next = map[cacheKey]string{}
	}
	lines := make([]string, len(rows))
	for i, r := range rows {
		if r.Kind == blankRow {
			continue
		}
		key := cacheKey{row: r, width: p.screenWidth, selected: r.Selectable() && r.ID == cursor, clock: r.clock(p.now)}
		text, cached := c.last[key]
		// A working agent's preview also counts its silence.
		if !cached || r.Agent != nil && r.Agent.State == board.Working {
			text = p.render(p.row(r, key.selected))
		}
		lines[i] = text
		c.next[key] = text
	}
	clear(c.last)
	c.last, c.next = c.next, c.last
	return lines
}
