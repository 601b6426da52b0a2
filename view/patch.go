package view

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"muster/internal/board"
)

// Patch makes a diff fit for a pager: in git's colours if wanted, and with no escape but those.
func Patch(patch string, colour bool) string {
	patch = board.Spelled(patch)
	if !colour {
		return patch
	}
	var out strings.Builder
	inHeader := false
	for line := range strings.Lines(patch) {
		line = strings.TrimSuffix(line, "\n")
		inHeader = strings.HasPrefix(line, "diff --git ") || inHeader && line != "" && !strings.HasPrefix(line, "@@")
		var style ansi.Style
		switch {
		case inHeader:
			style = style.Bold()
		case strings.HasPrefix(line, "@@"):
			style = style.ForegroundColor(ansi.Cyan)
		case strings.HasPrefix(line, "+"):
			style = style.ForegroundColor(ansi.Green)
		case strings.HasPrefix(line, "-"):
			style = style.ForegroundColor(ansi.Red)
		}
		out.WriteString(style.Styled(line) + "\n")
	}
	return out.String()
}
