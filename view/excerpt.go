package view

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// keep is the part of a text that stays when not all of it fits.
type keep int

const (
	keepStart keep = iota
	// keepEnd is for an answer, whose last words say how things stand.
	keepEnd
	// keepBothEnds is for a request: its start says what is asked, and its end may do the harm.
	keepBothEnds
)

// excerpt breaks harmless text into at most so many lines. An ellipsis stands for what does not fit.
func (t *Theme) excerpt(text string, keep keep, width, most int) []string {
	switch {
	case text == "", width <= 1, most <= 0:
		return nil
	case cells(text) <= width:
		return []string{text}
	case most == 1 && keep == keepStart:
		return []string{t.start(text, width)}
	case most == 1 && keep == keepBothEnds:
		start := t.start(text, max(width/4, min(width/2, len("Allow: .."))))
		return []string{start + end(text, width-cells(start))}
	}
	if _, ending, cut := strings.Cut(text, " "+t.ellipsis+" "); cut && keep == keepEnd {
		text = t.ellipsis + ending
	}
	lines := breakLines(text, width)
	switch {
	case len(lines) <= most:
		return lines
	case keep == keepStart:
		rest := strings.Join(lines[most-1:], " ")
		return append(lines[:most-1], t.start(rest, width))
	case keep == keepEnd:
		return t.lastLines(text, t.ellipsis, width, most)
	}
	return append([]string{t.start(text, width)}, t.lastLines(text, "", width, most-1)...)
}

// lastLines wraps as much of a text's end as fits in so many lines, after a mark.
func (t *Theme) lastLines(text, mark string, width, most int) []string {
	for room := width*most - cells(mark); ; room-- {
		if lines := breakLines(mark+end(text, room), width); len(lines) <= most {
			return lines
		}
	}
}

// start returns a longer text's first cells, with an ellipsis.
func (t *Theme) start(text string, width int) string {
	return strings.TrimRight(ansi.Truncate(text, width-1, ""), " ") + t.ellipsis
}

// end returns at most the last width cells of a text, from the start of a word if one is near.
func end(text string, width int) string {
	const longWord = 12
	rest := text
	for cut := cells(text) - width; cells(rest) > max(width, 0); cut++ {
		rest = ansi.TruncateLeft(text, cut, "")
	}
	inWord := len(rest) < len(text) && text[len(text)-len(rest)-1] != ' '
	if blank := strings.IndexByte(rest, ' '); inWord && blank >= 0 && blank < min(longWord, width/2) {
		return rest[blank+1:]
	}
	return rest
}
