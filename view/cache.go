package view

// RowCache holds the rows of the last frame as drawn. What a row points to never
// changes, so equal rows draw alike but for the time. The zero RowCache is ready for use.
type RowCache struct{ last, next []drawnRow }

type drawnRow struct {
	cacheKey
	text string
}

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
	lines := make([]string, len(rows))
	// Rows keep their order, so each is sought only after the last that was found.
	unmatched := c.last
	for i, r := range rows {
		if r.Kind == blankRow {
			continue
		}
		key := cacheKey{row: r, width: p.screenWidth, clock: r.clock(p.now)}
		at := key.indexIn(unmatched)
		// A working row also counts its silence, and a rate limit runs out.
		if at < 0 || r.silence(p.now) > 0 || r.Kind == factsRow {
			lines[i] = p.render(p.row(r))
		} else {
			lines[i] = unmatched[at].text
		}
		unmatched = unmatched[at+1:]
		c.next = append(c.next, drawnRow{key, lines[i]})
	}
	clear(c.last)
	c.last, c.next = c.next, c.last[:0]
	return lines
}

func (k cacheKey) indexIn(drawn []drawnRow) int {
	for i := range drawn {
		if drawn[i].cacheKey == k {
			return i
		}
	}
	return -1
}
