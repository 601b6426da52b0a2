package text

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// BodyLimit is the most bytes kept of a prompt, result, error or request, and shortLimit of a tool call's argument or error.
const (
	BodyLimit  = 1 << 20
	shortLimit = 2 << 10
)

// Body makes a prompt, a result or an error harmless to print. Past BodyLimit it loses its middle, and says so.
func Body(s string) string { return trimmedLines(withoutMiddle(s, BodyLimit)) }

// ShortBody is Body for a text of which a few lines are enough.
func ShortBody(s string) string { return trimmedLines(withoutMiddle(s, shortLimit)) }

func trimmedLines(s string) string {
	s = Lines(strings.NewReplacer("\u2028", "\n", "\u2029", "\n").Replace(s))
	return strings.TrimRightFunc(strings.TrimLeft(s, "\n"), unicode.IsSpace)
}

func withoutMiddle(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return fmt.Sprintf("%s\n[… %d bytes left out …]\n%s", s[:limit/2], len(s)-limit, s[len(s)-limit/2:])
}

// Verbatim makes a text harmless to print and hides nothing of it, for a person who is to approve it.
// What would control a terminal, or hide or reorder text, is written as an escape. whole is false past BodyLimit.
func Verbatim(s string) (text string, whole bool) {
	return spell(withoutMiddle(s, BodyLimit), hides, goEscape), len(s) <= BodyLimit
}

// Indented lays JSON out on lines, unless it is too large or too deep for that to help.
func Indented(value json.RawMessage) string {
	// Every line is indented by its depth, so deep nesting would multiply the size.
	const deepest = 32
	var out bytes.Buffer
	if len(value) > BodyLimit || depth(value) > deepest || json.Indent(&out, value, "", "  ") != nil {
		return string(value)
	}
	return out.String()
}

// depth returns how deeply JSON nests.
func depth(value json.RawMessage) (deepest int) {
	in := json.NewDecoder(bytes.NewReader(value))
	for level := 0; ; deepest = max(deepest, level) {
		token, err := in.Token()
		switch {
		case err != nil:
			return deepest
		case token == json.Delim('[') || token == json.Delim('{'):
			level++
		case token == json.Delim(']') || token == json.Delim('}'):
			level--
		}
	}
}

// Spelled is Verbatim for a patch. It has no limit, and writes characters as a pager does: ^[ or <U+202E>.
func Spelled(s string) string {
	return spell(s, hides, func(character string) string {
		r, _ := utf8.DecodeRuneInString(character)
		switch {
		case r <= unicode.MaxASCII:
			return "^" + string(r^'@')
		case r == utf8.RuneError:
			return string(r)
		}
		return fmt.Sprintf("<%U>", r)
	})
}

// Shaped writes as an escape each character that has no shape of its own on a screen, or could pass for a blank.
func Shaped(s string) string {
	const brailleBlank, firstTone, lastTone = '\u2800', '\U0001F3FB', '\U0001F3FF'
	shapeless := func(r rune) bool {
		return !strconv.IsPrint(r) || r == brailleBlank || r >= firstTone && r <= lastTone ||
			unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
	}
	return spell(s, shapeless, goEscape)
}

func hides(r rune) bool {
	return r != '\n' && r != '\t' && (invisible(r) || unicode.In(r, unicode.Zl, unicode.Zp))
}

func goEscape(character string) string { return strings.Trim(strconv.QuoteToASCII(character), `"`) }

// spell writes out the characters that hidden accepts, and the bytes that are not UTF-8.
func spell(s string, hidden func(rune) bool, notation func(character string) string) string {
	var out strings.Builder
	out.Grow(len(s))
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		isPlain := r >= ' ' && r <= '~'
		if !isPlain && (hidden(r) || r == utf8.RuneError && size == 1) {
			out.WriteString(notation(s[:size]))
		} else {
			out.WriteString(s[:size])
		}
		s = s[size:]
	}
	return out.String()
}
