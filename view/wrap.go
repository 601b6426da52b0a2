package view

import (
	"cmp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"muster/internal/text"
)

// textLines returns the lines of anybody's text, harmless, with no blank ones around them.
func textLines(content string) []string {
	content = strings.ReplaceAll(simpleEmoji(text.Lines(content)), "\t", "    ")
	if strings.TrimSpace(content) == "" {
		return nil
	}
	lines := strings.Split(strings.Trim(content, "\n"), "\n")
	for i := range lines {
		lines[i] = strings.TrimRight(lines[i], " ")
	}
	return lines
}

// verbatim wraps anybody's text, and takes nothing in it for markup.
func verbatim(text string, ink ink, width int) []line {
	var lines []line
	for _, text := range textLines(text) {
		lines = append(lines, wrap(line{{text, ink}}, width)...)
	}
	return lines
}

// wrap breaks a line at blanks, and inside a word only if that is wider than a line. Unlike
// ansi.Wrap it never breaks at a hyphen, which would part a flag from its dashes.
func wrap(l line, width int) []line {
	if l.width() <= width {
		return []line{l}
	}
	var whole strings.Builder
	for _, s := range l {
		whole.WriteString(s.text)
	}
	var lines []line
	rest := slices.Clone(l)
	for text := whole.String(); text != ""; {
		end := lineEnd(text, width)
		next := len(text) - len(strings.TrimLeft(text[end:], " "))
		var head line
		head, rest = rest.splitAt(end)
		_, rest = rest.splitAt(next - end)
		lines = append(lines, head)
		text = text[next:]
	}
	return lines
}

// breakLines is wrap for plain text.
func breakLines(text string, width int) []string {
	var lines []string
	for _, l := range wrap(line{{text: text}}, width) {
		lines = append(lines, l[0].text)
	}
	return lines
}

// lineEnd returns how many bytes of a text go on its first line: at least one character's.
// A path or some JSON that is wider than a line breaks after one of its stops.
func lineEnd(text string, width int) int {
	end, lastBlank, lastStop, used := 0, 0, 0, 0
	for end < len(text) {
		cluster, clusterWidth := ansi.FirstGraphemeCluster(text[end:], ansi.GraphemeWidth)
		if cluster == " " && end > 0 && text[end-1] != ' ' {
			lastBlank = end
		}
		used += clusterWidth
		if used > width && end > 0 {
			return cmp.Or(lastBlank, lastStop, end)
		}
		end += len(cluster)
		if used > width/2 && (cluster == "/" || cluster == "," || cluster == ":") {
			lastStop = end
		}
	}
	return end
}

// splitAt parts a line after a number of bytes. The tail takes over the line's memory.
func (l line) splitAt(bytes int) (head, tail line) {
	for len(l) > 0 && len(l[0].text) <= bytes {
		bytes -= len(l[0].text)
		head = append(head, l[0])
		l = l[1:]
	}
	if len(l) > 0 && bytes > 0 {
		head = append(head, span{l[0].text[:bytes], l[0].ink})
		l[0].text = l[0].text[bytes:]
	}
	return head, l
}

// hang wraps a line beside a lead, such as a bullet, which only its first part has.
func hang(lead, l line, width int) []line {
	return beside(lead, wrap(l, width-lead.width()))
}

// beside puts a lead before the first of some lines, and as many blanks before the others.
func beside(lead line, lines []line) []line {
	for i := range lines {
		lines[i] = slices.Concat(lead, lines[i])
		lead = line{blanks(lead.width())}
	}
	return lines
}

// behind puts a lead before each of some lines.
func behind(lead line, lines []line) []line {
	for i := range lines {
		lines[i] = slices.Concat(lead, lines[i])
	}
	return lines
}

// dotted joins the parts that are not empty.
func (p painter) dotted(parts ...line) line {
	var l line
	for _, part := range parts {
		if part.width() == 0 {
			continue
		}
		if len(l) > 0 {
			l = append(l, span{p.dot, p.dim})
		}
		l = append(l, part...)
	}
	return l
}
