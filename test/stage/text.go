package stage

import (
	"fmt"
	"testing"
	"unicode"
	"unicode/utf8"

	"muster/internal/text"
)

// Hostile is text that would act if it reached a terminal, tmux or a shell as it is.
func Hostile() []string {
	return []string{
		"\x1b[2J\x1b[31m", "\x1b]52;c;eA==\x07", "\x1bPtmux;\x1b\\", "\u009b2J\u009d0;x\u009c", "\x9b\xff", "\u202e\u2066", "⚠\ufe0f",
		"#(touch ran)#{pid}#[bg=red]", "$(touch ran)`touch ran`;", "\r\n\t\x00\x07\x08", "\u2028",
	}
}

// Harmful returns the first character of a text that could act on a terminal, or "".
func Harmful(text string) string {
	for _, r := range text {
		invalid := r == utf8.RuneError && !utf8.ValidString(text)
		if invalid || unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Variation_Selector, unicode.Zl, unicode.Zp) {
			return fmt.Sprintf("%U", r)
		}
	}
	return ""
}

// Harmless fails a test unless each text is a short line that cannot act on a terminal.
func Harmless(t testing.TB, texts ...string) {
	for _, content := range texts {
		if Harmful(content) != "" || len([]rune(content)) > text.LineLimit {
			t.Fatalf("%q", content)
		}
	}
}
