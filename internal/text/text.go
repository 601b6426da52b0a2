// Package text makes anybody's words harmless to print, and shortens them.
package text

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// LineLimit is the most characters kept of any name, label or preview.
const LineLimit = 200

// Line makes anybody's text one short, harmless line. Escape sequences,
// controls, direction overrides and variation selectors go, and each stretch
// of white space becomes one blank.
func Line(s string) string {
	if len(s) <= LineLimit && plain(s) {
		return s
	}
	// Only the head can survive, and the text may be megabytes long.
	return head(oneLine(s[:min(len(s), endBytes)]), LineLimit)
}

// oneLine is Text without its limit.
func oneLine(s string) string {
	s = withoutEscapes(strings.ToValidUTF8(s, ""))
	visible := strings.Map(func(r rune) rune {
		if invisible(r) && !unicode.IsSpace(r) {
			return -1
		}
		return r
	}, s)
	return strings.Join(strings.Fields(visible), " ")
}

// withoutEscapes drops whole escape sequences. A terminal's parser would also swallow all that follows an
// unfinished one, so of that only the escape character goes.
func withoutEscapes(s string) string {
	if !strings.Contains(s, "\x1b") {
		return s
	}
	return escapeSequence().ReplaceAllLiteralString(s, "")
}

// escapeSequence matches a control sequence, a choice of character set, or a string that ends on its own line.
var escapeSequence = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\x1b(\[[0-?]*[@-~]|[()][0AB]|[\]P_^X][^\x07\x1b\n]*(\x07|\x1b\\))`)
})

// head returns the first characters of a line, without a blank at their end.
func head(line string, most int) string {
	count := 0
	for i := range line {
		if count == most {
			return strings.TrimSuffix(line[:i], " ")
		}
		count++
	}
	return line
}

// plain reports whether Text would leave a short text as it is.
func plain(s string) bool {
	last := byte(' ')
	for i := range len(s) {
		c := s[i]
		if c < ' ' || c > '~' || c == ' ' && last == ' ' {
			return false
		}
		last = c
	}
	return last != ' ' || s == ""
}

// invisible spares the two joiners, which some scripts need in order to spell.
func invisible(r rune) bool {
	const nonJoiner, joiner = '\u200c', '\u200d'
	return r != nonJoiner && r != joiner && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Variation_Selector)
}

// SafeID reports whether an id that an agent supplied can be part of a file
// name or a command line without naming a path or a flag.
func SafeID(id string) bool {
	const longest = 128
	return id != "" && len(id) <= longest && id[0] != '-' && !strings.ContainsFunc(id, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '-' && r != '_'
	})
}

// Lines makes a whole answer harmless to print, and keeps its lines and spacing.
func Lines(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case invisible(r) && r != '\n' && r != '\t':
			return -1
		case unicode.In(r, unicode.Zl, unicode.Zp):
			// As a line's end, it could make the rest of an added line pass for another line of a patch.
			return ' '
		}
		return r
	}, withoutEscapes(strings.ToValidUTF8(s, "")))
}

// Slug returns text if it is a SafeID, and otherwise a SafeID that stands for it.
func Slug(text string) string {
	if SafeID(text) {
		return text
	}
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text)))
}

// Gist names an agent that has no label by the start of its prompt.
func Gist(prompt string) string {
	const length = 60
	return head(Line(prompt), length)
}

// Gap stands in an excerpt for the middle that was left out.
const Gap = " … "

const (
	// excerptHead is how many characters of a long text's start are kept. The rest of TextLimit goes to its end.
	excerptHead = 60
	excerptTail = LineLimit - excerptHead - len(" . ")
	// endBytes is how much is looked at, at either end of a text that may be megabytes long.
	endBytes = 16 * LineLimit
)

// Excerpt is Text for what may matter most at its end, as a command does: a long text loses its middle.
func Excerpt(s string) string {
	s = strings.TrimSpace(s)
	if len(s) > 2*endBytes {
		s = s[:endBytes] + Gap + s[len(s)-endBytes:]
	}
	line := oneLine(s)
	if utf8.RuneCountInString(line) <= LineLimit {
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
	fences := strings.Count("\n"+s[:split], "\n```")
	inCode := fences%2 == 1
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

// Dashed keeps a text's letters and digits, in lower case, with a dash between words. It ends after so many characters.
func Dashed(s string, most int) string {
	words := strings.FieldsFunc(strings.ToLower(s), func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) })
	return strings.TrimSuffix(head(strings.Join(words, "-"), most), "-")
}

// NameFor names a piece of work by the first telling words of its prompt.
func NameFor(prompt string) string {
	const mostWords, longest = 4, 40
	words := slices.DeleteFunc(strings.Split(Dashed(strings.NewReplacer("'", "", "’", "").Replace(Line(prompt)), LineLimit), "-"),
		func(word string) bool {
			return slices.Contains([]string{"a", "an", "the", "please", "to", "of", "for", "in", "and"}, word)
		})
	return cmp.Or(Dashed(strings.Join(words[:min(len(words), mostWords)], " "), longest), "work")
}

// Plural writes a count with its noun.
func Plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}
