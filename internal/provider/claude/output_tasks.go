package claude

import (
	"cmp"
	"slices"

	"muster/internal/lenient"
	"muster/internal/provider"
	"muster/internal/text"
)

// outputTask is a workflow, a subagent, a shell, a monitor or any other task that a headless Claude reports on.
type outputTask struct {
	ID          string `json:"task_id"`
	Description string `json:"description"`
	Summary     string `json:"summary"`
}

func (t outputTask) work(stopped bool) provider.Work {
	return provider.Work{ID: t.ID, Name: text.Line(cmp.Or(t.Description, t.Summary)), Stopped: stopped}
}

// followTasks reads a system line. When Claude tires of waiting for its background tasks, it kills them and reports success.
func followTasks(p *provider.Output, text []byte) {
	type taskLine struct {
		outputTask
		Subtype, Status string
		Patch           struct{ Status string }
		Tasks           []outputTask
	}
	line, _ := lenient.Decode[taskLine](text)
	switch line.Subtype {
	case "background_tasks_changed":
		p.Unfinished = slices.DeleteFunc(p.Unfinished, func(work provider.Work) bool { return !work.Stopped })
		for _, task := range line.Tasks {
			p.Leave(task.work(false))
			p.MayWake = true
		}
	case "task_updated", "task_notification":
		switch cmp.Or(line.Patch.Status, line.Status) {
		case "killed", "stopped":
			p.Leave(line.work(true))
		case "completed", "failed":
			p.Finish(line.ID)
		}
	}
}

// forgetStoppedTasks is for when the lead speaks: it stopped them itself, or has gone on without them.
func forgetStoppedTasks(p *provider.Output) {
	p.Unfinished = slices.DeleteFunc(p.Unfinished, func(work provider.Work) bool { return work.Stopped })
}
