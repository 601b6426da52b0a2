package view

import (
	"cmp"
	"time"

	"muster/internal/board"
	"muster/internal/text"
)

// ListenerName returns what people know the conversation by to which a row's prompts go.
func ListenerName(s board.Subject) string {
	if s.IsTask() {
		return s.Agent.Label
	}
	return cmp.Or(s.Session.Title, string(s.Session.Provider), s.Card.Title())
}

// PromptTitle draws the lines that say to whom a prompt goes.
func (t *Theme) PromptTitle(s board.Subject, width int) []string {
	p := t.painter(width, time.Time{})
	provider := s.Session.Provider
	if s.IsTask() {
		provider = s.Agent.Provider
	}
	who := line{blanks(gutterCells), p.mark(s.State()), blanks(1), untrusted(ListenerName(s), p.bold)}
	where := p.dotted(line{untrusted(s.Card.Title(), p.dim)}, line{untrusted(string(provider), p.dim)})
	return p.renderAll([]line{p.cut(who, p.width+gutterCells), append(line{blanks(gutterCells + 2)}, p.cut(where, p.width-2)...), nil})
}

// Said lays out an agent's words, or else a prompt as it is.
func (t *Theme) Said(words string, isMarkdown bool, width int) []string {
	w := sheetWriter{painter: t.painter(width, time.Time{})}
	if isMarkdown {
		w.add(w.markdown(textLines(words), w.proseWidth())...)
	} else {
		w.add(verbatim(text.Spelled(words), w.dim, w.proseWidth())...)
	}
	return w.sheet.Lines
}

// Fault lays out why a form's last try was refused.
func (t *Theme) Fault(fault string, width int) []string {
	if fault == "" {
		return nil
	}
	p := t.painter(width, time.Time{})
	return p.renderAll(paragraph(text.Lines(fault), p.red, width))
}
