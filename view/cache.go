package view

// RowCache holds the rows of the last frame as drawn. What a row points to never
// changes, so equal rows draw alike but for the time. The zero RowCache is ready for use.
type RowCache struct{ last, next map[cacheKey]string }

// cacheKey is all that a row's drawing depends on.
type cacheKey struct {
	row   Row
	width int
	clock string
}

// draw returns a line for each row. A nil cache draws them all.
func (c *RowCache) draw(p painter, rows []Row) []string {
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
		key := cacheKey{row: r, width: p.screenWidth, clock: r.clock(p.now)}
		text, cached := c.last[key]
		// A working row also counts its silence, and a rate limit runs out.
		if !cached || r.silence(p.now) > 0 || r.Kind == factsRow {
			text = p.render(p.row(r))
		}
		lines[i] = text
		c.next[key] = text
	}
	clear(c.last)
	c.last, c.next = c.next, c.last
	return lines
}
