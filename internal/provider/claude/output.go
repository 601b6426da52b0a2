package claude

import (
	"cmp"
	"slices"
	"strings"
	"time"

	format "muster/detector/claude"
	"muster/internal/board"
	"muster/internal/lenient"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/text"
	"muster/internal/toolcall"
)

// outputLine is a line that `claude -p --output-format stream-json` prints.
type outputLine struct {
	format.Row
	Subtype    string `json:"subtype"`
	Thread     string `json:"session_id"`
	FirstModel string `json:"model"`
	Denials    []struct {
		Tool  string         `json:"tool_name"`
		Input toolcall.Input `json:"tool_input"`
	} `json:"permission_denials"`
	// TurnUsage is the lead's in one turn. ModelUsage and Cost cover subagents and the whole conversation.
	TurnUsage  format.Usage          `json:"usage"`
	ModelUsage map[string]modelUsage `json:"modelUsage"`
	Cost       float64               `json:"total_cost_usd"`
}

type modelUsage struct {
	InputTokens, OutputTokens, CacheReadInputTokens, CacheCreationInputTokens int
}

// ReadOutput implements provider.Child.
func (Provider) ReadOutput(p *provider.Output, content []byte) {
	line, _ := lenient.Decode[outputLine](content)
	line.Dir = p.Dir
	p.Thread = cmp.Or(lenient.ID(line.Thread), p.Thread)
	p.CountResponse(line.Message.ID, line.Message.Usage.Spent())
	noteRetry(p, line, content)
	noteCause(p, line, content)
	if line.Subagent != "" {
		return
	}
	switch {
	case line.Type == "system" && line.Subtype == "init":
		p.Model = cmp.Or(text.Line(line.FirstModel), p.Model)
		p.Resting = false
	case line.Type == "system":
		followTasks(p, content)
	case line.Type == "assistant":
		forgetStoppedTasks(p)
		noteCommands(p, line.Message.Content)
		p.Model = cmp.Or(line.Model(), p.Model)
		p.Preview = cmp.Or(line.Preview(), p.Preview)
		p.Tokens = cmp.Or(line.Message.Usage.Total(), p.Tokens)
		p.Context.Tokens = cmp.Or(line.Message.Usage.Context(), p.Context.Tokens)
		p.Ended = false
		p.Resting = false
	case line.Type == "user":
		noteRefusals(p, line.Message.Content)
	case line.Type == "result":
		line.endTurn(p)
	}
}

// endTurn replaces any earlier result: with a workflow there are two, and the last one counts.
func (line outputLine) endTurn(p *provider.Output) {
	p.Ended = true
	p.Resting = true
	line.countUsage(p)
	if line.IsError || line.Subtype != "success" {
		p.Answer = ""
		p.Failure = text.Line(cmp.Or(strings.Join(line.Errors, "; "), line.Result, line.Subtype, "the turn failed"))
	} else {
		p.Answer = line.Result
		p.Failure = ""
	}
	for _, denial := range line.Denials {
		p.Deny(denial.Input.Preview(denial.Tool, p.Dir))
	}
}

func (line outputLine) countUsage(p *provider.Output) {
	total := session.Usage{CostUSD: line.Cost}
	for _, model := range line.ModelUsage {
		total.Tokens += model.InputTokens + model.OutputTokens + model.CacheReadInputTokens + model.CacheCreationInputTokens
	}
	if total.Tokens == 0 {
		// Without the models' totals, the run's own count has to do.
		total.Tokens = p.Earlier.Tokens + max(p.Usage.Tokens, line.TurnUsage.Spent())
	}
	p.StateTotal(total, line.TurnUsage.Spent())
}

// noteRetry follows a request that Claude will make again, until the model answers.
func noteRetry(p *provider.Output, line outputLine, text []byte) {
	if line.Type == "assistant" || line.Type == "result" {
		p.Retry = ""
	}
	if line.Subtype != "api_retry" {
		return
	}
	retry, _ := lenient.Decode[struct {
		Error   string
		Attempt int
		Most    int     `json:"max_retries"`
		DelayMs float64 `json:"retry_delay_ms"`
	}](text)
	p.Retrying(retry.Error, retry.Attempt, retry.Most, time.Duration(retry.DelayMs)*time.Millisecond)
}

// noteCause follows what Claude says of a request that failed for good, and of a limit that refuses all.
func noteCause(p *provider.Output, line outputLine, text []byte) {
	if line.Subagent != "" || line.Type != "assistant" && line.Type != "rate_limit_event" {
		return
	}
	said, _ := lenient.Decode[struct {
		Error string
		Limit struct {
			Status   string
			ResetsAt int64
		} `json:"rate_limit_info"`
	}](text)
	switch {
	case said.Error == "rate_limit", said.Error == "billing_error":
		p.Cause.Kind = board.FailedAtUsageLimit
	case said.Error == "authentication_failed":
		p.Cause.Kind = board.FailedAtAuth
	case line.Type == "assistant":
		p.Cause.Kind = ""
	}
	if at := max(said.Limit.ResetsAt, line.Quota.ResetsAt); at > 0 && (said.Limit.Status == "rejected" || line.Type == "assistant") {
		p.Cause.ResetsAt = time.Unix(at, 0).UTC()
	}
}

// noteCommands remembers each command until its result comes.
func noteCommands(p *provider.Output, blocks format.Content) {
	for _, block := range blocks {
		if input, _ := lenient.Decode[struct{ Command string }](block.Input); input.Command != "" {
			p.Remember(block.ID, input.Command)
		}
	}
}

// noteRefusals finds those that a turn's permission_denials leave out: of the sandbox, and of a tool that the access level lacks.
func noteRefusals(p *provider.Output, blocks format.Content) {
	for _, block := range blocks {
		output, _ := lenient.Decode[string](block.Content)
		if command := p.End(block.Call); command != "" {
			for _, refusal := range provider.SandboxRefusals(command, output, block.IsError) {
				p.Deny(refusal)
			}
		}
		rest, unknown := strings.CutPrefix(output, "<tool_use_error>Error: No such tool available: ")
		if end := strings.IndexAny(rest, " .<"); block.IsError && unknown && end > 0 {
			p.Deny(rest[:end])
		}
	}
}

// hookOutput returns what a hook printed, if a line reports that.
func hookOutput(text []byte) string {
	line, _ := lenient.Decode[struct{ Subtype, Stdout string }](text)
	if line.Subtype != "hook_response" {
		return ""
	}
	return strings.TrimSpace(line.Stdout)
}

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
