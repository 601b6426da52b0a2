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
	var out strings.Builder
	for rest := withoutMiddle(s, BodyLimit); rest != ""; {
		r, size := utf8.DecodeRuneInString(rest)
		hidden := invisible(r) || unicode.In(r, unicode.Zl, unicode.Zp) || r == utf8.RuneError && size == 1
		if hidden && r != '\n' && r != '\t' {
			out.WriteString(strings.Trim(strconv.QuoteToASCII(rest[:size]), `"`))
		} else {
			out.WriteString(rest[:size])
		}
		rest = rest[size:]
	}
	return out.String(), len(s) <= BodyLimit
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

// Spelled makes a text harmless to print and drops none of it: controls, and
// characters that hide or reorder text, are written out, as ^[ or <U+202E>.
func Spelled(s string) string {
	var out strings.Builder
	out.Grow(len(s))
	for _, r := range s {
		switch {
		case r == '\n', r == '\t', r >= ' ' && r <= '~':
			out.WriteByte(byte(r))
		case r <= unicode.MaxASCII:
			out.WriteString("^" + string(r^'@'))
		case invisible(r), unicode.In(r, unicode.Zl, unicode.Zp):
			fmt.Fprintf(&out, "<%U>", r)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}
