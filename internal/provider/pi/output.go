package pi

import (
	"cmp"
	"strings"
	"time"

	"muster/internal/lenient"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/text"
	"muster/internal/toolcall"
	"muster/internal/transcript"
)

// outputLine is a line that `pi --mode json` prints.
type outputLine struct {
	Type    string  `json:"type"`
	Thread  string  `json:"id"`
	Message message `json:"message"`
	Aborted bool    `json:"aborted"`

	Attempt, MaxAttempts, DelayMs int
	ErrorMessage                  string

	CallID     string         `json:"toolCallId"`
	ParentCall string         `json:"parentToolCallId"`
	Tool       string         `json:"toolName"`
	Args       toolcall.Input `json:"args"`
	IsError    bool           `json:"isError"`
	// Duration is nil for a call that never ran.
	Duration *float64 `json:"durationMs"`
	// Result is a call's, or a compaction's.
	Result struct {
		Content content `json:"content"`
		Usage   spent   `json:"usage"`
	} `json:"result"`
}

// ReadOutput implements provider.Child.
func (Provider) ReadOutput(p *provider.Output, text []byte) {
	line, _ := lenient.Decode[outputLine](text)
	switch line.Type {
	case "session":
		p.Thread = cmp.Or(p.Thread, lenient.ID(line.Thread))
	case "agent_start":
		p.Ended, p.Resting = false, false
	case "message_end":
		p.Usage = p.Usage.Plus(line.Message.Usage.usage())
		if line.Message.Role == "assistant" {
			readAnswer(p, line.Message)
		}
	case "auto_retry_start":
		p.Retrying(line.ErrorMessage, line.Attempt, line.MaxAttempts, time.Duration(line.DelayMs)*time.Millisecond)
	case "auto_retry_end":
		p.Retry = ""
	case "compaction_end":
		p.Usage = p.Usage.Plus(line.Result.Usage.usage())
	case "tool_execution_start":
		p.Begin(line.CallID, line.Args.Preview(line.Tool, p.Dir))
		// A background run that ends starts another turn.
		p.MayWake = p.MayWake || line.ParentCall != ""
	case "tool_execution_end":
		if call := p.End(line.CallID); line.wasDenied() {
			p.Deny(cmp.Or(call, line.Tool))
		}
	case "agent_settled":
		p.Ended, p.Resting = true, true
		if line.Aborted {
			p.Failure = cmp.Or(p.Failure, "the turn was aborted")
		}
	}
}

// readAnswer lets each answer replace the last, since Pi retries after an error.
func readAnswer(p *provider.Output, m message) {
	p.Model = cmp.Or(text.Line(m.Model), p.Model)
	if tokens := m.Usage.usage().Tokens; tokens > 0 {
		p.Tokens += tokens
		p.Context = session.Context{Tokens: tokens}
	}
	p.Say(m.Content.text())
	p.Failure = ""
	if end := ending(m.StopReason); end == session.Failed || end == session.Idle {
		p.Failure = cmp.Or(text.Line(m.failure()), "the turn failed")
	}
}

// wasDenied reports whether the child lacks a call's tool, or an extension blocked the call. Those give any reason that they like.
func (l outputLine) wasDenied() bool {
	reason := l.Result.Content.text()
	for _, mistake := range []string{"Validation failed", "File not found", "Operation aborted", "Tool call "} {
		if strings.HasPrefix(reason, mistake) {
			return false
		}
	}
	return l.IsError && l.Duration == nil
}

// OutputFormat implements Spec.OutputFormat.
func (Provider) OutputFormat() transcript.Format {
	return transcript.Format{Entries: func(text []byte) []transcript.Entry {
		line, _ := lenient.Decode[outputLine](text)
		if line.Type != "message_end" {
			return nil
		}
		return line.Message.entries()
	}}
}
