package view

import (
	"bytes"
	"io"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"muster/internal/text"
)

// PatchWriter makes a diff fit for a terminal as it passes: in git's colours if wanted, with no escape but
// those, and with nothing hidden. It holds a line back until its end comes.
type PatchWriter struct {
	Out    io.Writer
	Colour bool

	pending  []byte
	inHeader bool
}

func (w *PatchWriter) Write(p []byte) (int, error) {
	end := bytes.LastIndexByte(p, '\n') + 1
	if end == 0 {
		w.pending = append(w.pending, p...)
		return len(p), nil
	}
	text := text.Spelled(string(w.pending) + string(p[:end]))
	w.pending = bytes.Clone(p[end:])
	if w.Colour {
		text = w.coloured(text)
	}
	_, err := io.WriteString(w.Out, text)
	return len(p), err
}

func (w *PatchWriter) coloured(lines string) string {
	var out strings.Builder
	for line := range strings.Lines(lines) {
		line = strings.TrimSuffix(line, "\n")
		w.inHeader = strings.HasPrefix(line, "diff --git ") || w.inHeader && line != "" && !strings.HasPrefix(line, "@@")
		var style ansi.Style
		switch {
		case w.inHeader:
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
