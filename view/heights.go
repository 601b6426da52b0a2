package view

import "time"

// holdHeightFor outlasts the gap between one agent's end and the next one's start.
const holdHeightFor = 2 * time.Second

// Heights holds, by id, how many lines each working group has lately needed. The group keeps them for a moment,
// so that the rows below it do not bounce as its agents come and go.
type Heights map[string]height

type height struct {
	// spare is how many of the lines the last layout left blank, and since is when it first left any.
	lines, spare int
	since        time.Time
}

// Held reports whether some group has blank lines, which a later layout will take back.
func (h Heights) Held() bool {
	for _, held := range h {
		if held.spare > 0 {
			return true
		}
	}
	return false
}

// after returns a group's height once it needs that many lines.
func (h height) after(needed int, now time.Time) height {
	if h.spare == 0 {
		h.since = now
	}
	if needed >= h.lines || now.Sub(h.since) >= holdHeightFor {
		return height{lines: needed}
	}
	h.spare = h.lines - needed
	return h
}

// holdHeight follows a working group's rows, of which there are that many, with its spare lines.
func (b *builder) holdHeight(r Row, needed int) {
	r.Kind = GroupRow
	if b.heights == nil || !r.works() || needed == 0 {
		return
	}
	held := b.heightsBefore[r.ID].after(needed, b.now)
	b.heights[r.ID] = held
	for range held.spare {
		b.add(Row{Card: r.Card, Session: r.Session}, blankRow)
	}
}
