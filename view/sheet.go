package view

import (
	"slices"
	"strings"
	"time"

	"muster/internal/board"
	"muster/internal/session"
)

// proseCells is the longest line of prose that is easy to read.
const proseCells = 110

// Sheet is a row's detail, laid out for one width. The detail page, the panel and `muster show` each show one.
type Sheet struct {
	// Lines start with a blank gutter.
	Lines []string
	// Links are in the order of their lines.
	Links []Link
	// Earlier is the line at which the earlier turns begin, or 0.
	Earlier int
}

// Link is a line of a sheet that stands for another row.
type Link struct {
	Line int
	// ID is the row's board.Subject.FullID.
	ID string
}

// sheetWriter collects a sheet's lines.
type sheetWriter struct {
	painter
	detail board.Detail
	sheet  Sheet
}

// Sheet lays a detail out, with what is most urgent first. It takes time in proportion to the detail's texts.
func (t *Theme) Sheet(d board.Detail, width int, now time.Time) Sheet {
	w := sheetWriter{painter: t.painter(width, now), detail: d}
	w.facts()
	w.requests()
	w.section("Question", w.mark(session.Waiting).ink, w.markdown(textLines(d.Question), w.proseWidth()))
	w.outcome()
	w.failedCheck()
	w.failures()
	w.result()
	w.landing(d.Subject)
	w.denials()
	w.changes()
	if d.Kind == board.GroupDetail {
		w.timeline()
	}
	w.todos()
	w.calls()
	w.section("Prompt", w.bold, verbatim(d.Prompt, w.normal, w.proseWidth()))
	w.attempts()
	if d.Kind == board.SessionDetail {
		w.groups()
		w.timeline()
	}
	w.earlier()
	w.ids()
	w.answered()
	w.logs()
	return w.sheet
}

// DetailText returns a whole detail as `muster show` prints it.
func (t *Theme) DetailText(d board.Detail, width int, now time.Time) string {
	lines := slices.Concat([]string{t.SheetTitle(d.Subject, width)}, t.Sheet(d, width, now).Lines)
	return strings.Join(lines, "\n") + "\n"
}

// SheetTitle draws the line that stays above a row's sheet.
func (t *Theme) SheetTitle(s board.Subject, width int) string {
	p := t.painter(width, time.Time{})
	return p.render(append(line{blanks(gutterCells)}, p.cut(p.subjectTitle(s), p.width)...))
}

func (p painter) subjectTitle(s board.Subject) line {
	title := s.Session.Title
	switch {
	case s.Agent != nil:
		title = s.Agent.Label
	case s.Group != nil:
		title = s.Group.Name
	case title == "":
		title = string(s.Session.Provider)
	}
	return line{p.mark(RowOf(s).State()), blanks(1), untrusted(title, p.bold)}
}

// Chosen returns a line of a sheet with the cursor in its gutter.
func (t *Theme) Chosen(sheetLine string) string {
	return line{{t.cursor, t.accent}}.String() + strings.TrimPrefix(sheetLine, " ")
}

func (p painter) proseWidth() int { return min(p.width, proseCells) }

func (w *sheetWriter) add(lines ...line) {
	for _, l := range lines {
		w.sheet.Lines = append(w.sheet.Lines, w.render(append(line{blanks(gutterCells)}, l...)))
	}
}

// link adds lines whose first leads to another row.
func (w *sheetWriter) link(id string, lines ...line) {
	w.sheet.Links = append(w.sheet.Links, Link{Line: len(w.sheet.Lines), ID: id})
	w.add(lines...)
}

// childID returns the full id of one of the detail's agents.
func (w *sheetWriter) childID(agent string) string { return w.detail.Subject.FullID() + "/" + agent }

// begin starts a section. Its rule tells its heading from those inside an answer.
func (w *sheetWriter) begin(heading string, ink ink) {
	title := line{untrusted(heading, ink)}
	if room := w.width - title.width() - 1; room > 0 {
		title = append(title, span{" " + strings.Repeat(w.rule, room), w.dim})
	}
	w.add(nil)
	w.add(wrap(title, w.width)...)
}

// section adds lines under a heading, if there are any.
func (w *sheetWriter) section(heading string, ink ink, lines []line) {
	if len(lines) > 0 {
		w.begin(heading, ink)
		w.add(lines...)
	}
}

// marked wraps a line beside a state's mark.
func (w *sheetWriter) marked(state session.State, l line) []line {
	return hang(line{w.mark(state), blanks(1)}, l, w.width)
}

// underMark wraps an error below a marked line.
func (w *sheetWriter) underMark(text string) []line {
	return behind(line{blanks(2)}, verbatim(text, w.red, w.proseWidth()-2))
}
