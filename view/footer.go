package view

import (
	"slices"
	"strings"

	"charm.land/bubbles/v2/key"

	"muster/internal/text"
)

// mostLines bounds a notice, the number of notices, and a message in a low pane.
const mostLines = 3

// footer draws the screen's last lines.
func (p painter) footer(s Screen) []string {
	switch {
	case s.keepsHints():
		return append(p.renderAll(p.message(s)), p.hints(s.Hints))
	case s.Message != "":
		return p.renderAll(p.message(s))
	case s.showsFilter():
		return []string{p.render(p.filter(s))}
	case len(s.Hints) > 0:
		return []string{p.hints(s.Hints)}
	}
	return nil
}

// footerHeight saves drawing the footer each time that scrolling asks how much room there is.
func (p painter) footerHeight(s Screen) int {
	switch {
	case s.keepsHints():
		return len(p.message(s)) + 1
	case s.Message != "":
		return len(p.message(s))
	case s.showsFilter(), len(s.Hints) > 0:
		return 1
	}
	return 0
}

// keepsHints reports whether a message stands above the keys. A page has only those to say how it is used.
func (s Screen) keepsHints() bool {
	return s.Message != "" && s.Page != nil && len(s.Hints) > 0 && s.roomy()
}

// showsFilter is false under a page, to which the rows' filter does not apply.
func (s Screen) showsFilter() bool { return s.Page == nil && (s.Typing || s.Filter != "") }

// message may take a third of a tall pane, since a long one ends with what to do.
func (p painter) message(s Screen) []line {
	words := simpleEmoji(strings.Join(strings.Fields(text.Lines(s.Message)), " "))
	return atMost(max(mostLines, s.Height/3), paragraph(words, p.accent, p.screenWidth))
}

func (p painter) filter(s Screen) line {
	text := harmless(s.Filter)
	if strings.HasSuffix(s.Filter, " ") {
		text += " "
	}
	if room := p.screenWidth - len(" /_"); s.Typing && cells(text) > room {
		text = p.ellipsis + end(text, room-1)
	}
	l := line{blanks(gutterCells), {"/", p.accent}, plain(text)}
	if s.Typing {
		return append(l, span{"_", p.accent})
	}
	return append(l, span{"  esc clears", p.dim})
}

// hints draws as many as fit. The last leads to the help, so it always stays, though it gives up its word for another's room.
func (p painter) hints(bindings []key.Binding) string {
	hint := func(b key.Binding) line { return line{plain(p.keyLabel(b)), blanks(1), {b.Help().Desc, p.dim}} }
	last := hint(bindings[len(bindings)-1])
	bare := last[:1]
	l := line{blanks(gutterCells)}
	for _, binding := range bindings[:len(bindings)-1] {
		longer := slices.Concat(l, hint(binding), line{blanks(2)})
		if longer.width()+bare.width() > p.screenWidth {
			break
		}
		l = longer
	}
	return p.render(append(l, firstThatFits(p.screenWidth-l.width(), last, bare)...))
}

// notices wraps each notice over as many lines as the screen can spare.
func (p painter) notices(s Screen) []line {
	if !s.roomy() {
		return nil
	}
	var lines []line
	for _, notice := range atMost(mostLines, append(cutOffNotice(s), s.Snapshot.Notices...)) {
		wrapped := paragraph(harmless(notice), p.dim, p.screenWidth-2)
		if s.Height > 0 {
			wrapped = atMost(min(s.Height/roomyFrom, mostLines), wrapped)
		}
		mark := span{"!", p.yellow}
		for _, words := range wrapped {
			lines = append(lines, append(line{blanks(gutterCells), mark}, words...))
			mark = blanks(1)
		}
	}
	return lines
}

// cutOffNotice counts the sessions that were cut off. One that has just died says so itself.
func cutOffNotice(s Screen) []string {
	ids := s.Snapshot.Resumable()
	died := 0
	for _, session := range s.Snapshot.Sessions() {
		if session.Resumable && session.Died() {
			died++
		}
	}
	switch {
	case s.Page != nil || len(ids) <= died:
		return nil
	case len(ids) == 1:
		return []string{"1 session cut off. A resumes it."}
	}
	return []string{text.Plural(len(ids), "session") + " cut off. A resumes all."}
}

func atMost[T any](count int, items []T) []T { return items[:min(len(items), count)] }
