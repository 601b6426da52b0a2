package text_test

import (
	"strings"
	"testing"

	"muster/internal/text"
)

func TestText(t *testing.T) {
	for content, want := range map[string]string{
		"plain":                          "plain",
		"  two\n\tlines\r\n":             "two lines",
		"\x1b[31mred\x1b[m":              "red",
		"\x1b]0;title\x07\x1bP+q\x1b\\x": "x",
		"TITLE=\x1b]0; and on":           "TITLE=]0; and on",
		"\x1bPa\nb\x07 \x1b[ c":          "Pa b [ c",
		"a\u009b2Jb\x9b\x00\x7f":         "a2Jb",
		"\u202eevil\u2066\u200f":         "evil",
		"⚠\ufe0f\U000e0100":              "⚠",
		"探索 می\u200cشود":                 "探索 می\u200cشود",
		strings.Repeat("é", 1e6):         strings.Repeat("é", text.LineLimit),
	} {
		if got := text.Line(content); got != want {
			t.Errorf("Text(%.40q) = %.40q, want %.40q", content, got, want)
		}
	}
}

func TestLinesLosesNothingAfterAnUnfinishedEscape(t *testing.T) {
	for _, start := range []string{"]0;", "P", "_", "^", "X", "[", "[1;", "(", ""} {
		got := text.Lines("first \x1b" + start + "\nrm -rf data\n\a\x1b[1mlast\x1b(B")
		if want := "first " + start + "\nrm -rf data\nlast"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
