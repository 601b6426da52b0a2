package detail

import (
	"cmp"
	"errors"
	"io/fs"
	"strings"

	"muster/internal/board"
	"muster/internal/disk"
	"muster/internal/ledger"
	"muster/internal/session"
	"muster/internal/store"
	"muster/internal/text"
	"muster/internal/transcript"
)

func (r Reader) addTask(d *board.Detail) {
	l, t := ledger.Lookup(r.Store, d.Task)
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
	d.Prompt = sideFile(d, l.SideFile(t.Seq, ledger.PromptFile), "prompt", true)
	d.Result = cmp.Or(sideFile(d, l.SideFile(t.Seq, ledger.ResultFile), "result", t.Status == ledger.TaskCompleted), d.Result)
	d.Access = t.Access
	d.Worktree = text.Lines(t.Worktree)
	if t.Worktree != "" && !t.Status.Active() && !disk.Stat(t.Worktree).Exists() {
		d.Cleaned = true
	}
	d.Changes = t.Changes
	d.Check = t.LastCheck()
	d.Question = text.Body(t.OpenQuestion())
	for _, denial := range t.Denied {
		d.Denied = append(d.Denied, text.Line(denial))
	}
	addAttempts(d, l.Attempts(t))
	for _, note := range ledger.TaskNotes(t, l.InWorktree(t)) {
		d.Notes = append(d.Notes, text.Lines(note))
	}
}

// output reads the copy of what a task's child printed.
func (r Reader) output(t *ledger.Task) transcript.Story {
	outputFormat := r.Providers.Get(t.Provider).OutputFormat
	if outputFormat == nil {
		return transcript.Story{}
	}
	path := r.Store.Output(t.ID)
	story := transcript.Read(transcript.Source{Format: outputFormat(), Paths: []string{path}}, transcript.Question{Task: true})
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
func wholeError(t *ledger.Task, printed string) string {
	recorded := text.Body(t.Error)
	switch {
	case recorded == "":
		return ""
	case printed == "" || strings.Contains(recorded, printed):
		return recorded
	case text.Line(printed) == text.Line(recorded):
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
	return text.Body(string(data))
}

func addAttempts(d *board.Detail, tasks []*ledger.Task) {
	d.Usage = session.Usage{}
	for _, t := range tasks {
		d.Usage = d.Usage.Plus(cmp.Or(t.Usage, session.Usage{Tokens: t.Tokens}))
		if len(tasks) > 1 {
			d.Attempts = append(d.Attempts, board.Attempt{
				ID: t.ID, State: t.Status.State(), Error: text.Body(t.Error), Tokens: t.Tokens, StartedAt: t.StartedAt, EndedAt: t.EndedAt,
			})
		}
	}
}
