package board

import (
	"strings"
	"unicode"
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

// withoutInlineMarks drops the marks of code, emphasis and links. One that nothing closes is an ordinary character.
func withoutInlineMarks(line string) string {
	var out strings.Builder
	before := ' '
	for line != "" {
		words, length := inlineElement(line, before)
		out.WriteString(words)
		before, _ = utf8.DecodeLastRuneInString(line[:length])
		line = line[length:]
	}
	return out.String()
}

// inlineElement returns the words of what a text starts with, and its length in the text.
func inlineElement(text string, before rune) (words string, length int) {
	switch text[0] {
	case '\\':
		if len(text) > 1 && strings.IndexByte("*_`[]#|", text[1]) >= 0 {
			return text[1:2], 2
		}
	case '`':
		marks := leadingRun(text)
		if code, _, closed := strings.Cut(text[len(marks):], marks); closed {
			return code, len(code) + 2*len(marks)
		}
		return marks, len(marks)
	case '*', '_', '~':
		marks := leadingRun(text)
		if inner, found := emphasized(text[len(marks):], marks, before); found {
			return withoutInlineMarks(inner), len(inner) + 2*len(marks)
		}
		return marks, len(marks)
	case '[', '!':
		if label, length := link(text); length > 0 && !inWord(before) {
			return withoutInlineMarks(label), length
		}
	}
	_, length = utf8.DecodeRuneInString(text)
	return text[:length], length
}

// leadingRun returns the first byte of a text, as often as it repeats.
func leadingRun(text string) string { return text[:len(text)-len(strings.TrimLeft(text, text[:1]))] }

// emphasized returns what a text holds before the marks that close it. It is stricter
// than Markdown, so that snake_case, __init__.py, 2*3*4 and src/*/*.go stay as they are.
func emphasized(text, marks string, before rune) (inner string, found bool) {
	inner, after, closed := strings.Cut(text, marks)
	if !closed || inner == "" || marks == "~" || before == '/' || inner != strings.TrimSpace(inner) {
		return "", false
	}
	if strings.HasPrefix(marks, "**") {
		return inner, !strings.HasSuffix(inner, "/") || inner[0] != '/'
	}
	next, _ := utf8.DecodeRuneInString(strings.TrimPrefix(after, "."))
	return inner, !inWord(before) && !inWord(next) && !strings.HasSuffix(inner, "/")
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// link returns the label and the length of the link or image that a text starts with, or 0.
func link(text string) (label string, length int) {
	rest, opened := strings.CutPrefix(strings.TrimPrefix(text, "!"), "[")
	if !opened {
		return "", 0
	}
	label, rest, _ = strings.Cut(rest, "]")
	if !strings.HasPrefix(rest, "(") {
		return "", 0
	}
	_, rest, closed := strings.Cut(rest, ")")
	if !closed {
		return "", 0
	}
	return label, len(text) - len(rest)
}
