package view

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"muster/internal/board"
	"muster/internal/session"
	"muster/internal/text"
)

// verdict says whether a card's work can land, after a blank, in as many words as fit in width cells.
func (p painter) verdict(card *board.Card, width int) line {
	say := func(mark span, wordings ...string) line {
		var choices []line
		for _, words := range wordings {
			choices = append(choices, line{blanks(1), mark, blanks(1), untrusted(words, mark.ink)})
		}
		return firstThatFits(width, append(choices, line{blanks(1), mark})...)
	}
	switch verdict := card.Verdict(); verdict {
	case board.Conflicts:
		return p.conflicts(card.Git.Conflicts, width)
	case board.FailedCheck:
		return say(p.mark(session.Failed), "check")
	case board.FailedPull:
		return say(p.mark(session.Failed), text.Plural(len(card.PullRequest.Failed()), "check"))
	case board.ChangesWanted:
		return say(p.mark(session.Failed), string(verdict), "review")
	case board.Checking:
		return say(p.mark(session.Working), string(verdict))
	case board.Ready:
		return say(p.mark(session.Done), string(verdict))
	case board.Landed:
		return say(span{p.Mark(session.Done), p.dim}, string(verdict))
	}
	return nil
}

// conflicts names whom the work conflicts with, after a blank, as far as there is room.
func (p painter) conflicts(conflicts []board.Conflict, width int) line {
	mark, with := p.mark(session.Failed), ""
	if len(conflicts) > 0 {
		mark, with = p.conflictMark(conflicts[0]), ": "+conflicts[0].With
	}
	if len(conflicts) > 1 {
		with += " +" + strconv.Itoa(len(conflicts)-1)
	}
	worded := func(words string) line {
		return line{blanks(1), mark, blanks(1), untrusted("conflicts"+words, mark.ink)}
	}
	return firstThatFits(width, worded(with), worded(""), line{blanks(1), mark})
}

// conflictMark is a warning for a sibling, which keeps nothing from landing yet.
func (p painter) conflictMark(c board.Conflict) span {
	if c.Sibling {
		return span{"!", p.yellow}
	}
	return p.mark(session.Failed)
}

// pullNumber names an open pull request, after a blank.
func (p painter) pullNumber(pull *board.PullRequest) line {
	if !pull.IsOpen() {
		return nil
	}
	return line{blanks(1), {"#" + strconv.Itoa(pull.Number), p.dim}}
}

// landingWords is what the filter knows of a card's verdict.
func landingWords(card *board.Card) string {
	words := string(card.Verdict())
	if pull := card.PullRequest; pull != nil {
		words += " #" + strconv.Itoa(pull.Number) + " " + string(pull.State)
	}
	return words
}

// landing adds all that a verdict stands for.
func (w *sheetWriter) landing(s board.Subject) {
	card := s.Card
	if s.IsTask() {
		w.conflictList(card.TaskConflicts[s.Agent.Branch])
	}
	if s.Agent != nil || s.Group != nil || card.Git == nil {
		return
	}
	w.conflictList(card.Git.Conflicts)
	w.cardCheck(card.Check)
	w.pullRequest(card.PullRequest)
}

func (w *sheetWriter) conflictList(conflicts []board.Conflict) {
	var lines []line
	for _, c := range conflicts {
		with := line{untrusted("with "+c.With, w.normal)}
		if c.Sibling {
			with = append(with, span{", not landed yet", w.dim})
		}
		lines = append(lines, hang(line{w.conflictMark(c), blanks(1)}, with, w.width)...)
		lines = append(lines, behind(line{blanks(2)}, verbatim(strings.Join(c.Files, "\n"), w.dim, w.width-2))...)
	}
	w.section("Conflicts", w.bold, lines)
}

// markOf returns the state whose mark a check has.
func markOf(state board.CheckState) session.State {
	return map[board.CheckState]session.State{
		board.CheckRunning: session.Working, board.CheckPassed: session.Done, board.CheckFailed: session.Failed,
	}[state]
}

func (w *sheetWriter) cardCheck(check *board.Check) {
	if check == nil {
		return
	}
	parts := []line{{untrusted(cmp.Or(check.Command, "check")+" "+string(check.State), w.normal)}}
	if !check.EndedAt.IsZero() {
		parts = append(parts, w.quiet(shortDuration(max(w.now.Sub(check.EndedAt), time.Second))+" ago"))
	}
	if check.Stale {
		parts = append(parts, line{{"the files have changed since", w.yellow}})
	}
	w.section("Check", w.bold, append(w.marked(markOf(check.State), w.dotted(parts...)), verbatim(check.Tail, w.dim, w.width)...))
}

func (w *sheetWriter) pullRequest(pull *board.PullRequest) {
	if pull == nil {
		return
	}
	parts := []line{{untrusted(string(pull.State), w.normal)}, w.quiet(strings.ReplaceAll(string(pull.Review), "_", " "))}
	if pull.Conflicting && pull.IsOpen() {
		parts = append(parts, line{{"conflicts", w.red}})
	}
	if pull.Stale {
		parts = append(parts, line{{"of another commit", w.yellow}})
	}
	lines := append(w.flow(w.dot, parts), verbatim(pull.URL, w.dim, w.width)...)
	for _, state := range []board.CheckState{board.CheckFailed, board.CheckRunning, board.CheckPassed} {
		for _, run := range pull.Runs {
			if run.State == state {
				lines = append(lines, w.marked(markOf(state), line{untrusted(run.Name, w.normal)})...)
			}
		}
	}
	w.section("Pull request #"+strconv.Itoa(pull.Number), w.bold, lines)
}

// LandingPage is what a landing or a removal would do. With no Way it only tells how a card stands.
type LandingPage struct {
	board.Landing
	Subject board.Subject
	// Plan is nil until it has been made. Refusal says why there is none.
	Plan    *board.Plan
	Refusal string
}

// Landing lays the page out.
func (t *Theme) Landing(page LandingPage, width int, now time.Time) []string {
	w := sheetWriter{painter: t.painter(width, now)}
	name := page.Subject.Card.Title()
	if page.Subject.Agent != nil {
		name = page.Subject.Agent.Label
	} else if page.Subject.Group != nil {
		name = page.Subject.Group.Name
	}
	verb := map[board.Way]string{"": "", board.Removing: "Remove ", board.Applying: "Apply "}
	title, isOther := verb[page.Way]
	if !isOther {
		title = "Land "
	}
	w.add(wrap(line{untrusted(title+name, w.bold)}, w.width)...)
	if !isOther {
		w.add(w.ways(page.Way)...)
	}
	if page.Way != "" {
		w.add(nil)
		w.plan(page)
	}
	w.landing(page.Subject)
	return w.sheet.Lines
}

// ways offers those of a person's worktree, each with its key.
func (w *sheetWriter) ways(chosen board.Way) []line {
	var parts []line
	for _, way := range []board.Way{board.Merging, board.Squashing, board.Proposing} {
		part := line{{string(way[:1]) + " ", w.accent}, {string(way), w.dim}}
		if way == chosen {
			part = line{{w.pick("● ", "* ") + string(way), w.boldAccent}}
		}
		parts = append(parts, part)
	}
	return w.flow("  ", parts)
}

func (w *sheetWriter) plan(page LandingPage) {
	switch {
	case page.Refusal != "":
		w.add(beside(line{w.mark(session.Failed), blanks(1)}, verbatim(page.Refusal, w.red, w.proseWidth()-2))...)
		return
	case page.Plan == nil:
		w.add(w.quiet("Looking" + w.ellipsis))
		return
	}
	for i, step := range page.Plan.Steps {
		number := line{{strconv.Itoa(i+1) + ". ", w.dim}}
		w.add(beside(number, verbatim(step, w.normal, w.proseWidth()-number.width()))...)
	}
	var notes []line
	for _, note := range page.Plan.Notes {
		notes = append(notes, beside(line{{"! ", w.yellow}}, verbatim(note, w.dim, w.proseWidth()-2))...)
	}
	if len(notes) > 0 {
		w.add(slices.Insert(notes, 0, nil)...)
	}
}
