package claude

import (
	"cmp"
	"strings"

	"muster/detector"
	"muster/internal/board"
	"muster/internal/lenient"
	"muster/internal/provider"
	"muster/internal/toolcall"
)

// outputLine is a line that `claude -p --output-format stream-json` prints.
type outputLine struct {
	detector.ClaudeRow
	Subtype    string   `json:"subtype"`
	Thread     string   `json:"session_id"`
	FirstModel string   `json:"model"`
	Subagent   string   `json:"parent_tool_use_id"`
	IsError    bool     `json:"is_error"`
	Result     string   `json:"result"`
	Errors     []string `json:"errors"`
	Denials    []struct {
		Tool  string         `json:"tool_name"`
		Input toolcall.Input `json:"tool_input"`
	} `json:"permission_denials"`
	// TurnUsage is the lead's in one turn. ModelUsage and Cost cover subagents and the whole conversation.
	TurnUsage  detector.ClaudeUsage  `json:"usage"`
	ModelUsage map[string]modelUsage `json:"modelUsage"`
	Cost       float64               `json:"total_cost_usd"`
}

type modelUsage struct {
	InputTokens, OutputTokens, CacheReadInputTokens, CacheCreationInputTokens int
}

// ReadOutput implements provider.Child.
func (Provider) ReadOutput(p *provider.Progress, text []byte) {
	line, _ := lenient.Decode[outputLine](text)
	line.Dir = p.Dir
	p.Thread = cmp.Or(lenient.ID(line.Thread), p.Thread)
	p.CountResponse(line.Message.ID, line.Message.Usage.Total())
	if line.Subagent != "" {
		return
	}
	switch {
	case line.Type == "system" && line.Subtype == "init":
		p.Model = cmp.Or(board.Text(line.FirstModel), p.Model)
		p.Resting = false
	case line.Type == "system":
		followTasks(p, text)
	case line.Type == "assistant":
		forgetStoppedTasks(p)
		p.Model = cmp.Or(line.Model(), p.Model)
		p.Preview = cmp.Or(line.Preview(), p.Preview)
		p.Tokens = cmp.Or(line.Message.Usage.Total(), p.Tokens)
		p.Context.Tokens = cmp.Or(line.Message.Usage.Context(), p.Context.Tokens)
		p.Ended = false
		p.Resting = false
	case line.Type == "user":
		// A tool that the access level leaves out is not denied but unknown.
		p.Deny(unknownTool(string(text)))
	case line.Type == "result":
		line.endTurn(p)
	}
}

// endTurn replaces any earlier result: with a workflow there are two, and the last one counts.
func (line outputLine) endTurn(p *provider.Progress) {
	p.Ended = true
	p.Resting = true
	line.countUsage(p)
	if line.IsError || line.Subtype != "success" {
		p.Answer = ""
		p.Failure = board.Text(cmp.Or(strings.Join(line.Errors, "; "), line.Result, line.Subtype, "the turn failed"))
	} else {
		p.Answer = line.Result
		p.Failure = ""
	}
	for _, denial := range line.Denials {
		p.Deny(denial.Input.Preview(denial.Tool, p.Dir))
	}
}

func (line outputLine) countUsage(p *provider.Progress) {
	total := board.Usage{CostUSD: line.Cost}
	for _, model := range line.ModelUsage {
		total.Tokens += model.InputTokens + model.OutputTokens + model.CacheReadInputTokens + model.CacheCreationInputTokens
	}
	if total.Tokens == 0 {
		// Without the models' totals, the run's own count has to do.
		total.Tokens = p.Earlier.Tokens + max(p.Usage.Tokens, line.TurnUsage.Total())
	}
	p.StateTotal(total, line.TurnUsage.Total())
}

// unknownTool returns the tool that a line says does not exist, or "".
func unknownTool(line string) string {
	_, rest, _ := strings.Cut(line, "No such tool available: ")
	end := strings.IndexAny(rest, ` .<"\`)
	if end < 0 {
		return ""
	}
	return rest[:end]
}

// hookOutput returns what a hook printed, if a line reports that.
func hookOutput(text []byte) string {
	line, _ := lenient.Decode[struct{ Subtype, Stdout string }](text)
	if line.Subtype != "hook_response" {
		return ""
	}
	return strings.TrimSpace(line.Stdout)
}
