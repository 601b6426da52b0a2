package text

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

// Phrase is a stretch of a line of Markdown, without its marks.
type Phrase struct {
	Text  string
	Style Style
}

// Style is what a phrase was marked as.
type Style int

// The styles. A link is the phrases of its label, and then its address.
const (
	PlainStyle Style = iota
	CodeStyle
	StrongStyle
	AddressStyle
)

// Phrases takes a line of Markdown apart. A mark that nothing closes is an ordinary character.
func Phrases(line string) []Phrase { return phrases(line, PlainStyle) }

func phrases(line string, style Style) []Phrase {
	var all []Phrase
	before := ' '
	for line != "" {
		element, length := inlineElement(line, before, style)
		all = append(all, element...)
		before, _ = utf8.DecodeLastRuneInString(line[:length])
		line = line[length:]
	}
	return all
}

// inlineElement returns the phrases of what a text starts with, and its length in the text.
func inlineElement(text string, before rune, style Style) (element []Phrase, length int) {
	switch text[0] {
	case '\\':
		if len(text) > 1 && strings.IndexByte("*_`[]#|", text[1]) >= 0 {
			return []Phrase{{text[1:2], style}}, 2
		}
	case '`':
		marks := leadingRun(text)
		if code, _, closed := strings.Cut(text[len(marks):], marks); closed {
			return []Phrase{{code, CodeStyle}}, len(code) + 2*len(marks)
		}
		return []Phrase{{marks, style}}, len(marks)
	case '*', '_', '~':
		marks := leadingRun(text)
		inner, found := emphasized(text[len(marks):], marks, before)
		if !found {
			return []Phrase{{marks, style}}, len(marks)
		}
		if len(marks) > 1 && marks[0] != '~' {
			style = StrongStyle
		}
		return phrases(inner, style), len(inner) + 2*len(marks)
	case '[', '!':
		if label, address, length := link(text); length > 0 && !inWord(before) {
			return append(phrases(label, style), Phrase{address, AddressStyle}), length
		}
	}
	length = len(text)
	if next := strings.IndexAny(text[1:], "\\`*_~[!"); next >= 0 {
		length = 1 + next
	}
	return []Phrase{{text[:length], style}}, length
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

// link returns the parts and the length of the link or image that a text starts with. The length is 0 if there is none.
func link(text string) (label, address string, length int) {
	// Without a bound, a long line of opening brackets would be searched once for each.
	const longestLink = 2048
	text = text[:min(len(text), longestLink)]
	rest, opened := strings.CutPrefix(strings.TrimPrefix(text, "!"), "[")
	if !opened {
		return "", "", 0
	}
	label, rest, _ = strings.Cut(rest, "]")
	rest, opened = strings.CutPrefix(rest, "(")
	address, rest, closed := strings.Cut(rest, ")")
	if !opened || !closed {
		return "", "", 0
	}
	return label, address, len(text) - len(rest)
}
