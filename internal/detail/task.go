package detail

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"muster/internal/board"
	"muster/internal/disk"
	"muster/internal/provider"
	"muster/internal/store"
	"muster/internal/transcript"
)

func (r Reader) addTask(d *board.Detail) {
	ledger, t := r.Store.Task(d.Task)
	if t == nil {
		d.Notes = append(d.Notes, "the task's record is missing or unreadable")
		return
	}
	output := r.output(t)
	if output.Fault != nil && !t.StartedAt.IsZero() {
		d.Notes = append(d.Notes, output.Fault.Error())
	}
	output.Fault = nil
	output.Error = wholeError(t, output.Error)
	tell(d, output)
	d.Prompt = sideFile(d, ledger.SideFile(t.Seq, store.PromptFile), "prompt", true)
	d.Result = cmp.Or(sideFile(d, ledger.SideFile(t.Seq, store.ResultFile), "result", t.Status == board.TaskCompleted), d.Result)
	d.Access = t.Access
	d.Worktree = board.Lines(t.Worktree)
	d.Changes = t.Changes
	for _, denial := range t.Denied {
		d.Denied = append(d.Denied, board.Text(denial))
	}
	addAttempts(d, attemptsAt(ledger, t))
	for _, note := range board.TaskNotes(t, board.ByWorktree(ledger.Tasks)[t.Worktree]) {
		d.Notes = append(d.Notes, board.Lines(note))
	}
}

// output reads the copy of what a task's child printed.
func (r Reader) output(t *board.Task) transcript.Story {
	p, ok := provider.As[provider.OutputTranscriber](r.Providers, t.Provider)
	if !ok {
		return transcript.Story{}
	}
	path := r.Store.Output(t.ID)
	story := transcript.Read(transcript.Source{Format: p.OutputFormat(), Paths: []string{path}}, transcript.Question{Task: true})
	switch {
	case store.OutputIsFull(disk.Stat(path).Size):
		story = transcript.Story{Fault: errors.New("the task printed more than is kept, so its latest tool calls are unknown")}
	case errors.Is(story.Fault, transcript.ErrMissing), errors.Is(story.Fault, transcript.ErrUnreadable):
		story.Fault = errors.New("the task's output is no longer kept, so its tool calls are unknown")
	default:
		// The output holds no prompt, and may hold nothing yet.
		story.Fault = nil
	}
	return story
}

// wholeError joins the task's own error, which may be shortened, with the one that its child printed.
func wholeError(t *board.Task, printed string) string {
	recorded := board.Body(t.Error)
	switch {
	case recorded == "":
		return ""
	case printed == "" || strings.Contains(recorded, printed):
		return recorded
	case board.Text(printed) == board.Text(recorded):
		return printed
	}
	return recorded + "\n\n" + printed
}

// sideFile reads a task's prompt or result, and notes it if one that is expected cannot be read.
func sideFile(d *board.Detail, path, what string, expected bool) string {
	data, err := disk.ReadFile(path, disk.MaxLine)
	if err != nil && (expected || !errors.Is(err, fs.ErrNotExist)) {
		d.Notes = append(d.Notes, "the task's "+what+" is missing, unreadable or too large")
	}
	return board.Body(string(data))
}

// attemptsAt returns the attempts on a task's row, up to the task itself.
func attemptsAt(ledger *store.Ledger, t *board.Task) []*board.Task {
	var rows []*board.Member
	if group := ledger.FollowRow(t); group != nil {
		rows = group.Members
	} else {
		rows = board.UngroupedRows(ledger.Tasks)
	}
	for _, row := range rows {
		if i := slices.IndexFunc(row.Attempts, func(attempt *board.Task) bool { return attempt.ID == t.ID }); i >= 0 {
			return row.Attempts[:i+1]
		}
	}
	return []*board.Task{t}
}

func addAttempts(d *board.Detail, tasks []*board.Task) {
	d.Usage = board.Usage{}
	for _, t := range tasks {
		d.Usage = d.Usage.Plus(cmp.Or(t.Usage, board.Usage{Tokens: t.Tokens}))
		if len(tasks) > 1 {
			d.Attempts = append(d.Attempts, board.Attempt{
				ID: t.ID, State: t.Status.State(), Error: board.Body(t.Error), Tokens: t.Tokens, StartedAt: t.StartedAt, EndedAt: t.EndedAt,
			})
		}
	}
}
