package view_test

import (
	"regexp"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"muster/internal/session"
	"muster/internal/text"
	"muster/test/stage"
	"muster/view"
)

// FuzzMarkdown draws a text as an agent's answer, both as a row's preview and on the detail page.
func FuzzMarkdown(f *testing.F) {
	for _, text := range append(stage.Hostile(), answer, "a\u2028b\u2029c", "> - [a](b\n~~~\n|a|\n|-|\n1. **請求書") {
		f.Add(text, uint8(40))
	}
	theme := view.NewTheme(false)
	ours := regexp.MustCompile(`\x1b\[((1|2|3\d);?)*m`)
	f.Fuzz(func(t *testing.T, content string, extraColumns uint8) {
		if preview := text.Prose(content); stage.Harmful(preview) != "" {
			t.Fatalf("the preview is %q", preview)
		}
		width := 1 + int(extraColumns)
		d := summaryOf(newSession(stage.Claude, "", session.Done, ""), nil, nil)
		d.Result = content
		for _, line := range theme.Sheet(d, width, ago(0)).Lines {
			if stage.Harmful(ours.ReplaceAllString(line, "")) != "" || ansi.StringWidth(line) > width {
				t.Fatalf("at %d columns: %q", width, line)
			}
		}
	})
}
