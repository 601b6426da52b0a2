package claude

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"muster/detector"
	"muster/internal/lenient"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/text"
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
func (Provider) ReadOutput(p *provider.Output, content []byte) {
	line, _ := lenient.Decode[outputLine](content)
	line.Dir = p.Dir
	p.Thread = cmp.Or(lenient.ID(line.Thread), p.Thread)
	p.CountResponse(line.Message.ID, line.Message.Usage.Total())
	noteRetry(p, line, content)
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
		noteCommands(p, content)
		p.Model = cmp.Or(line.Model(), p.Model)
		p.Preview = cmp.Or(line.Preview(), p.Preview)
		p.Tokens = cmp.Or(line.Message.Usage.Total(), p.Tokens)
		p.Context.Tokens = cmp.Or(line.Message.Usage.Context(), p.Context.Tokens)
		p.Ended = false
		p.Resting = false
	case line.Type == "user":
		noteRefusals(p, content)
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
		total.Tokens = p.Earlier.Tokens + max(p.Usage.Tokens, line.TurnUsage.Total())
	}
	p.StateTotal(total, line.TurnUsage.Total())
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

// toolBlock is a tool call, or its result, in a message.
type toolBlock struct {
	ID      string
	Input   struct{ Command string }
	Call    string `json:"tool_use_id"`
	IsError bool   `json:"is_error"`
	Content json.RawMessage
}

func toolBlocks(text []byte) []toolBlock {
	line, _ := lenient.Decode[struct{ Message struct{ Content []toolBlock } }](text)
	return line.Message.Content
}

// noteCommands remembers each command until its result comes.
func noteCommands(p *provider.Output, text []byte) {
	for _, block := range toolBlocks(text) {
		if block.Input.Command != "" {
			p.Remember(block.ID, block.Input.Command)
		}
	}
}

// noteRefusals finds those that a turn's permission_denials leave out: of the sandbox, and of a tool that the access level lacks.
func noteRefusals(p *provider.Output, text []byte) {
	for _, block := range toolBlocks(text) {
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
