package view

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"charm.land/bubbles/v2/key"

	"muster/internal/board"
	"muster/internal/text"
)

// Form is a request, as far as the user has come in answering it.
type Form struct {
	Ask board.Ask
	// Dir is the folder of the asker's card.
	Dir string
	// Question is the index of the one being answered, and Reply what has been chosen for it.
	Question int
	Reply    board.Reply
}

// FormLines lays out the part of a form that scrolls. It takes time in proportion to the request.
func (t *Theme) FormLines(f Form, width int) []string {
	w := sheetWriter{painter: t.painter(width, time.Time{})}
	ask := f.Ask
	if !ask.Answerable() {
		w.add(nil)
		w.add(w.warning(ask.Why)...)
	}
	if ask.Text != "" || ask.Plan != "" || len(ask.Questions) == 0 {
		w.begin(requestHeading(ask.OpenRequest), w.magenta)
		w.sheet.Lines = append(w.sheet.Lines, w.renderAll(w.code(withShortPath(ask.OpenRequest, f.Dir), w.width))...)
		w.add(w.markdown(exactLines(ask.Plan), w.proseWidth())...)
	}
	if ask.Lasting != "" && ask.Plan == "" && ask.Answerable() {
		w.begin("s also allows, this session", w.dim)
		w.add(exactProse(ask.Lasting, w.dim, w.proseWidth())...)
	}
	for i := range ask.Questions {
		if i == f.Question || !ask.Answerable() {
			w.question(ask.Questions, i, f.Reply)
		}
	}
	if ask.Partial {
		w.add(nil)
		w.add(w.warning(partialWarning)...)
	}
	return w.sheet.Lines
}

// withShortPath returns a request's text. If that is an edit of a file in dir, the path is from there.
func withShortPath(r board.OpenRequest, dir string) string {
	if dir == "" || !slices.Contains([]string{"edit", "write", "multiedit", "replace", "write_file"}, strings.ToLower(r.Tool)) {
		return r.Text
	}
	return strings.TrimPrefix(r.Text, dir+"/")
}

func (w *sheetWriter) warning(text string) []line {
	if text == "" {
		return nil
	}
	return beside(line{{"! ", w.yellow}}, verbatim(text, w.yellow, w.proseWidth()-2))
}

func (w *sheetWriter) question(all []board.Question, index int, reply board.Reply) {
	q := all[index]
	heading := cmp.Or(q.Header, "Question")
	if len(all) > 1 {
		heading += fmt.Sprintf(" %d/%d", index+1, len(all))
	}
	w.begin(heading, w.magenta)
	w.add(exactProse(q.Text, w.normal, w.proseWidth())...)
	if len(q.Options) > 0 {
		w.add(nil)
	}
	digits := len(strconv.Itoa(len(q.Options)))
	for i, option := range q.Options {
		lead := append(padLeft(span{strconv.Itoa(i + 1), w.accent}, digits), blanks(1))
		switch {
		case q.Multiple && slices.Contains(reply.Picked, i):
			lead = append(lead, span{"[x] ", w.boldAccent})
		case q.Multiple:
			lead = append(lead, span{"[ ] ", w.dim})
		}
		room := w.proseWidth() - lead.width()
		label := exactProse(cmp.Or(option.Label, " "), w.normal, room)
		w.add(beside(lead, append(label, exactProse(option.Description, w.dim, room)...))...)
	}
}

// FormTitle draws the lines that stay above a form: who asks, where, and which of how many requests this is.
func (t *Theme) FormTitle(s board.Subject, ask board.Ask, index, count, width int) []string {
	p := t.painter(width, time.Time{})
	session := cmp.Or(s.Session.Title, string(s.Session.Provider))
	asker := ask.Agent
	if asker == "" && s.Agent != nil {
		asker = s.Agent.Label
	}
	var place line
	if count > 1 {
		place = line{{fmt.Sprintf(" %d of %d", index+1, count), p.dim}}
	}
	who := line{p.mark(ask.State), blanks(1), untrusted(cmp.Or(asker, session), p.bold)}
	within := string(s.Session.Provider)
	if asker != "" {
		within = session
	}
	where := p.dotted(line{untrusted(s.Card.Host, p.dim)}, line{untrusted(s.Card.Title(), p.dim)}, line{untrusted(within, p.dim)})
	return p.renderAll([]line{
		append(line{blanks(gutterCells)}, p.spread(who, place, p.width)...),
		append(line{blanks(gutterCells + 2)}, p.cut(where, p.width-2)...),
	})
}

// FormChoices draws the keys that answer, on as many lines as they need. They are dim until they work.
func (t *Theme) FormChoices(choices []key.Binding, armed bool, width int) []string {
	p := t.painter(width, time.Time{})
	keyInk, wordInk := p.dim, p.dim
	if armed {
		keyInk, wordInk = p.boldAccent, p.normal
	}
	var parts []line
	for _, choice := range choices {
		parts = append(parts, line{{p.keyLabel(choice), keyInk}, blanks(1), {choice.Help().Desc, wordInk}})
	}
	return p.renderAll(behind(line{blanks(gutterCells)}, p.flow("  ", parts)))
}

// FormInput draws what the user has typed, around a cursor that has so many characters after it.
func (t *Theme) FormInput(label, typed string, afterCursor, width int) []string {
	const mostInputLines = 4
	p := t.painter(width, time.Time{})
	letters := []rune(typed)
	cursor := max(len(letters)-afterCursor, 0)
	before := line{{label + ": ", p.accent}, plain(text.Shaped(string(letters[:cursor]))), {"_", p.accent}}
	lines := wrap(slices.Concat(before, line{plain(text.Shaped(string(letters[cursor:])))}), p.proseWidth())
	// The cursor's word may have gone on to the next line.
	last := min(max(len(wrap(before, p.proseWidth()))+1, mostInputLines), len(lines))
	return p.renderAll(behind(line{blanks(gutterCells)}, lines[max(last-mostInputLines, 0):last]))
}
