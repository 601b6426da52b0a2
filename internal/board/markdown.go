package board

import (
	"strings"
	"unicode/utf8"
)

// withoutMarkdown returns the words of some Markdown, for a preview. Code stays as
// it is. inCode says that the text begins inside a fenced block.
func withoutMarkdown(text string, inCode bool) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		switch {
		case isFence(line):
			inCode = !inCode
		case inCode:
			out.WriteString(line)
		case len(line) >= len("---") && strings.Trim(line, "-=*_|: ") == "":
			// A rule, or the line under a table's head.
		default:
			out.WriteString(withoutInlineMarks(withoutBlockMarks(line)))
		}
		out.WriteByte('\n')
	}
	return out.String()
}

func isFence(line string) bool {
	return strings.HasPrefix(line, "~~~") || strings.HasPrefix(line, "```") && !strings.Contains(strings.TrimLeft(line, "`"), "`")
}

// withoutBlockMarks drops what makes a line a quotation, a heading, an item or a table's row.
// Lines are about to be joined, so each of the last three gets a stop if it has none.
func withoutBlockMarks(line string) string {
	for strings.HasPrefix(line, "> ") || line == ">" {
		line = strings.TrimSpace(line[1:])
	}
	mark, rest, _ := strings.Cut(line, " ")
	switch {
	case rest == "":
		return line
	case strings.Trim(mark, "#") == "":
		return withStop(strings.TrimSuffix(rest, " "+mark), ":")
	case mark == "-", mark == "*", mark == "+":
		return withStop(rest, ".")
	case line[0] == '|' && strings.HasSuffix(line, "|"):
		return withStop(strings.ReplaceAll(strings.Trim(line, "| "), " | ", ", "), ".")
	}
	return line
}

func withStop(text, stop string) string {
	last, _ := utf8.DecodeLastRuneInString(strings.TrimRight(text, "*_`"))
	if strings.ContainsRune(".,:;!?…。", last) {
		return text
	}
	return text + stop
}

// withoutInlineMarks drops the marks of code and emphasis, and the addresses of links.
func withoutInlineMarks(line string) string {
	var out strings.Builder
	for _, phrase := range Phrases(line) {
		if phrase.Style != AddressStyle {
			out.WriteString(phrase.Text)
		}
	}
	return out.String()
}
