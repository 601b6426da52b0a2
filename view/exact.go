package view

import (
	"slices"
	"strings"

	"muster/internal/text"
)

// exactLines returns the lines of a text that a person is to approve. Unlike textLines it drops nothing that counts.
func exactLines(content string) (lines []string) {
	for l := range strings.Lines(content) {
		l = strings.TrimSuffix(l, "\n")
		// To a shell, a backslash and a blank are not a backslash that continues the line.
		if bare := strings.TrimRight(l, " \t"); bare != l && strings.HasSuffix(bare, `\`) {
			l = bare + strings.NewReplacer(" ", `\x20`, "\t", `\t`).Replace(l[len(bare):])
		}
		lines = append(lines, text.Shaped(strings.ReplaceAll(l, "\t", "    ")))
	}
	return lines
}

// exactProse wraps words that a person is to read before deciding.
func exactProse(text string, ink ink, width int) []line {
	var lines []line
	for _, text := range exactLines(text) {
		lines = append(lines, wrap(line{{text, ink}}, width)...)
	}
	return lines
}

// pieces breaks a line of code. A blank at a break starts the next piece, so that "/ tmp" never reads as "/tmp".
func pieces(text string, width int) []string {
	var all []string
	for {
		end := lineEnd(text, width)
		all = append(all, text[:end])
		if text = text[end:]; text == "" {
			return all
		}
	}
}

// isDiff reports whether a request's lines are a patch, or a file's name followed by lines that go and come.
func isDiff(lines []string) bool {
	for _, text := range lines {
		if strings.HasPrefix(text, "@@") {
			return true
		}
	}
	for _, text := range lines[min(len(lines), 1):] {
		if !strings.HasPrefix(text, "  ") {
			return strings.HasPrefix(text, "- ") || strings.HasPrefix(text, "+ ")
		}
	}
	return false
}

// code draws a command or an edit, with its gutter. If any line is broken, a mark tells where each really begins.
func (p painter) code(text string, width int) []line {
	source := exactLines(text)
	diff := isDiff(source)
	first, further := line{blanks(gutterCells)}, line{blanks(gutterCells)}
	if slices.ContainsFunc(source, func(text string) bool { return cells(text) > width }) {
		first = append(first, span{p.pick("› ", "> "), p.dim})
		further = append(further, blanks(2))
		width -= 2
	}
	var lines []line
	for _, text := range source {
		ink := p.normal
		if diff {
			ink = p.diffInk(text)
		}
		for i, piece := range pieces(text, width) {
			lead := further
			if i == 0 && text != "" {
				lead = first
			}
			lines = append(lines, slices.Concat(lead, line{{piece, ink}}))
		}
	}
	return lines
}

func (p painter) diffInk(text string) ink {
	switch {
	case strings.HasPrefix(text, "+"):
		return p.green
	case strings.HasPrefix(text, "-"):
		return p.red
	case strings.HasPrefix(text, "@@"):
		return p.accent
	}
	return p.normal
}
