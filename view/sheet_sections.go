package view

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"muster/internal/board"
	"muster/internal/session"
	"muster/internal/text"
)

func (w *sheetWriter) requests() {
	for _, request := range w.detail.Requests {
		heading := requestHeading(request)
		if request.Agent != "" {
			heading = request.Agent + ": " + heading
		}
		w.begin(heading, w.magenta)
		request.Text = withShortPath(request, w.detail.Subject.Card.Path)
		w.add(w.request(request, w.proseWidth())...)
	}
}

func requestHeading(r board.OpenRequest) string {
	switch {
	case r.Plan != "":
		return "Approve this plan?"
	case r.State == session.Blocked:
		return "Allow " + cmp.Or(r.Tool, "this") + "?"
	}
	return "Question"
}

const partialWarning = "This may not be all of it: see the agent's pane."

// request draws all that a request asks, and leaves out nothing.
func (p painter) request(r board.OpenRequest, width int) []line {
	lines := slices.Concat(verbatim(r.Text, p.normal, width), p.markdown(textLines(r.Plan), width))
	for i, question := range r.Questions {
		if i > 0 {
			lines = append(lines, nil)
		}
		lines = append(lines, verbatim(question.Text, p.normal, width)...)
		if question.Multiple {
			lines = append(lines, verbatim("Any number of:", p.dim, width)...)
		}
		for n, option := range question.Options {
			number := line{{strconv.Itoa(n+1) + ". ", p.dim}}
			room := width - number.width()
			words := slices.Concat(verbatim(option.Label, p.normal, room), verbatim(option.Description, p.dim, room))
			lines = append(lines, beside(number, words)...)
		}
	}
	if r.Partial {
		lines = append(lines, hang(line{{"! ", p.yellow}}, line{{partialWarning, p.yellow}}, width)...)
	}
	return lines
}

// answered lists what was sent, which need not be what the agent did: its own dialog may have been quicker.
func (w *sheetWriter) answered() {
	var lines []line
	for _, sent := range slices.Backward(w.detail.Answered) {
		request := sent.Request
		if dir := w.detail.Subject.Card.Path; dir != "" {
			request = strings.Replace(request, dir+"/", "", 1)
		}
		if sent.Agent != "" && w.detail.Kind != board.AgentDetail {
			request = sent.Agent + ": " + request
		}
		entry := line{{w.clockTime(sent.At) + " ", w.dim}, untrusted("sent "+sent.Answer, w.normal), blanks(1), untrusted(request, w.dim)}
		lines = append(lines, w.cut(entry, w.width))
	}
	w.section("Answered from a dashboard", w.bold, lines)
}

// clockTime names the day if the hour alone could mislead.
func (w *sheetWriter) clockTime(at time.Time) string {
	layout := "15:04"
	if w.now.Sub(at) > 12*time.Hour {
		layout = "Jan 2 15:04"
	}
	return at.In(w.now.Location()).Format(layout)
}

// earlier puts the latest turn first, so that scrolling on goes further back.
func (w *sheetWriter) earlier() {
	turns := w.detail.Earlier
	if turns == nil {
		return
	}
	w.sheet.Earlier = len(w.sheet.Lines)
	if len(turns) == 0 {
		w.section("Earlier", w.bold, wrap(w.quiet("No earlier turn is known."), w.width))
	}
	for _, turn := range slices.Backward(turns) {
		heading := "Earlier"
		if !turn.StartedAt.IsZero() {
			heading += ", " + w.clockTime(turn.StartedAt)
		}
		w.begin(heading, w.bold)
		w.add(behind(line{{w.guide + " ", w.dim}}, verbatim(turn.Prompt, w.dim, w.proseWidth()-2))...)
		w.add(w.markdown(textLines(turn.Result), w.proseWidth())...)
	}
}

// ids lists what commands take. Each stands on a line of its own if it must, so that it can be copied.
func (w *sheetWriter) ids() {
	d := w.detail
	var lines []line
	add := func(name, id string) {
		if id != "" {
			lines = append(lines, w.flow(" ", []line{w.quiet(name), {untrusted(id, w.normal)}})...)
		}
	}
	switch g := d.Subject.Group; {
	case d.Task != "":
		add("task", d.Task)
	case d.Kind == board.GroupDetail && g.Source == board.SourceDelegated:
		add("id", d.ID)
		add("workflow", g.RunID)
		add("thread", d.Subject.Session.Thread)
	default:
		add("id", d.Subject.FullID())
	}
	if d.Kind != board.AgentDetail {
		add("thread", d.Thread)
	}
	w.section("Ids", w.bold, lines)
}

// outcome adds the error or, where the files told nothing of the present, the row's own line.
func (w *sheetWriter) outcome() {
	d := w.detail
	w.section("Error", w.red, verbatim(d.Error, w.normal, w.proseWidth()))
	told := d.Error != "" || d.Result != "" || len(d.Calls) > 0 || len(d.Requests) > 0
	unexplained := d.State.NeedsUser() && len(d.Requests) == 0 || d.State == session.Failed && d.Error == ""
	if d.Question != "" {
		return
	}
	if !told || unexplained || d.Kind == board.GroupDetail && d.State.Live() && len(d.Requests) == 0 {
		w.section("Latest", w.bold, verbatim(d.Preview, w.normal, w.proseWidth()))
	}
}

func (w *sheetWriter) failedCheck() {
	if check := w.detail.Check; check != nil {
		w.section("Check", w.red, verbatim(check.Tail, w.normal, w.width))
	}
}

func (w *sheetWriter) failures() {
	if len(w.detail.Failures) == 0 {
		return
	}
	w.begin("Failed", w.red)
	for _, failure := range w.detail.Failures {
		label := line{untrusted(failure.Label, w.normal)}
		name := firstThatFits(w.width-2, w.dotted(label, w.quiet(failure.Phase)), label)
		w.link(w.childID(failure.Agent), w.marked(session.Failed, name)...)
		w.add(w.underMark(failure.Error)...)
	}
}

func (w *sheetWriter) denials() {
	var lines []line
	for _, denied := range w.detail.Denied {
		lines = append(lines, beside(line{{w.denied + " ", w.yellow}}, verbatim(denied, w.normal, w.proseWidth()-2))...)
	}
	w.section("Denied", w.bold, lines)
}

func (w *sheetWriter) changes() {
	d := w.detail
	parts := []line{{untrusted(d.Branch, w.normal)}}
	if c := d.Changes; c != nil && c.Files == 0 {
		parts = append(parts, w.quiet("no changes"))
	} else if c != nil {
		parts = append(parts, line{
			plain(text.Plural(c.Files, "file")), {" +" + strconv.Itoa(c.Insertions), w.green}, {" -" + strconv.Itoa(c.Deletions), w.red},
		})
	}
	if d.Check != nil {
		parts = append(parts, w.check(d.Check.State))
	}
	if d.Cleaned {
		w.section("Changes", w.bold, w.flow(w.dot, append(parts[1:], w.quiet("worktree removed"))))
		return
	}
	w.section("Branch", w.bold, append(w.flow(w.dot, parts), verbatim(d.Worktree, w.dim, w.width)...))
}

func (w *sheetWriter) result() {
	d := w.detail
	heading := "Result"
	switch {
	case d.Kind != board.GroupDetail && RowOf(d.Subject).State() != session.Done:
		heading = "Last said"
	case d.Kind == board.SessionDetail:
		heading = "Answer"
	}
	if d.ResultIsJSON {
		w.section(heading, w.bold, verbatim(d.Result, w.normal, w.width))
	} else {
		w.section(heading, w.bold, w.markdown(textLines(d.Result), w.proseWidth()))
	}
}

func (w *sheetWriter) todos() {
	var lines []line
	done := 0
	for _, todo := range w.detail.Todos {
		text := untrusted(todo.Text, w.normal)
		if todo.State == session.Done {
			done++
			text.ink = w.dim
		}
		lines = append(lines, w.marked(todo.State, line{text})...)
	}
	w.section(fmt.Sprintf("Task list %d/%d", done, len(w.detail.Todos)), w.bold, lines)
}

// calls puts the latest first, so that a live agent is followed without scrolling.
func (w *sheetWriter) calls() {
	var lines []line
	for _, call := range slices.Backward(w.detail.Calls) {
		lines = slices.Concat(lines, w.call(call), w.underMark(call.Error))
	}
	w.section("Tools, latest first", w.bold, lines)
}

// call draws a tool call. A long script keeps its first lines and its last.
func (w *sheetWriter) call(call board.Call) []line {
	const firstLines, mostLines = 3, 5
	input := []line{{untrusted(call.Tool, w.accent)}}
	for i, text := range textLines(call.Input) {
		if i == 0 {
			input[0] = append(input[0], plain(" "+text))
		} else {
			input = append(input, line{plain(text)})
		}
	}
	if len(input) > mostLines {
		gap := w.quiet(w.ellipsis + " " + text.Plural(len(input)-firstLines-1, "more line"))
		input = slices.Replace(input, firstLines, len(input)-1, gap)
	}
	if took := w.elapsed(call.State, call.StartedAt, call.EndedAt); took >= time.Second {
		last := len(input) - 1
		input[last] = append(input[last], span{"  " + exactDuration(took), w.dim})
	}
	var lines []line
	for _, l := range input {
		lines = append(lines, wrap(l, w.width-2)...)
	}
	return beside(line{w.mark(call.State), blanks(1)}, lines)
}

// elapsed returns how long something took or has taken, and 0 if that is not known.
func (w *sheetWriter) elapsed(state session.State, start, end time.Time) time.Duration {
	if end.IsZero() && state.Live() && !w.detail.Subject.Card.Stale {
		end = w.now
	}
	if start.IsZero() || end.Before(start) {
		return 0
	}
	return end.Sub(start)
}

func (w *sheetWriter) attempts() {
	var lines []line
	for i, attempt := range w.detail.Attempts {
		parts := []line{{untrusted(strconv.Itoa(i+1)+". "+string(attempt.State), w.normal)}}
		if took := w.elapsed(attempt.State, attempt.StartedAt, attempt.EndedAt); took > 0 {
			parts = append(parts, w.quiet(exactDuration(took)))
		}
		if attempt.Tokens > 0 {
			parts = append(parts, w.quiet(shortCount(attempt.Tokens)+" tokens"))
		}
		lines = append(lines, w.marked(attempt.State, w.dotted(parts...))...)
		if attempt.Error != w.detail.Error || i < len(w.detail.Attempts)-1 {
			lines = append(lines, w.underMark(attempt.Error)...)
		}
	}
	w.section("Attempts", w.bold, lines)
}

func (w *sheetWriter) groups() {
	groups := w.detail.Subject.Session.Groups
	if len(groups) > 0 {
		w.begin("Groups", w.bold)
	}
	for _, group := range groups {
		name := append(line{untrusted(group.Name, w.normal)}, w.count(board.Count(group.Agents))...)
		w.link(group.ID, w.marked(group.Shown(), name)...)
	}
}

func (w *sheetWriter) logs() {
	var lines []line
	for _, entry := range w.detail.Logs {
		lines = append(lines, beside(line{{w.pick("• ", "- "), w.dim}}, verbatim(entry, w.normal, w.proseWidth()-2))...)
	}
	w.section("Log", w.bold, lines)
}
