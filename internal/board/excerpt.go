package board

import (
	"strings"
	"unicode/utf8"
)

// Gap stands in an excerpt for the middle that was left out.
const Gap = " … "

const (
	// excerptHead is how many characters of a long text's start are kept. The rest of TextLimit goes to its end.
	excerptHead = 60
	excerptTail = TextLimit - excerptHead - len(" . ")
	// endBytes is how much is looked at, at either end of a text that may be megabytes long.
	endBytes = 16 * TextLimit
)

// Excerpt is Text for what may matter most at its end, as a command does: a long text loses its middle.
func Excerpt(s string) string {
	s = strings.TrimSpace(s)
	if len(s) > 2*endBytes {
		s = s[:endBytes] + Gap + s[len(s)-endBytes:]
	}
	line := oneLine(s)
	if utf8.RuneCountInString(line) <= TextLimit {
		return line
	}
	return head(line, excerptHead) + Gap + tail(line, excerptTail)
}

// Prose is Excerpt for an agent's own words, which are Markdown.
func Prose(s string) string {
	s = strings.TrimSpace(s)
	if len(s) <= 2*endBytes {
		return Excerpt(withoutMarkdown(s, false))
	}
	split := len(s) - endBytes
	inCode := strings.Count(s[:split], "\n```")%2 == 1 != strings.HasPrefix(s, "```")
	return Excerpt(withoutMarkdown(s[:endBytes], false) + Gap + withoutMarkdown(s[split:], inCode))
}

// tail returns the last characters of a longer line, from the start of a word if one is near.
func tail(line string, most int) string {
	const longWord = 16
	runes := []rune(line)
	end := string(runes[len(runes)-most:])
	if blank := strings.IndexByte(end, ' '); blank >= 0 && blank < longWord {
		return end[blank+1:]
	}
	return end
}
