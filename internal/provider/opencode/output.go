package opencode

import (
	"cmp"
	"slices"
	"strings"

	"muster/internal/lenient"
	"muster/internal/provider"
	"muster/internal/session"
)

// outputLine is a line that `opencode run --format json` prints.
type outputLine struct {
	Type   string
	Thread string `json:"sessionID"`
	Part   messagePart
	Error  failure
}

// ReadOutput implements provider.Child.
func (Provider) ReadOutput(p *provider.Output, text []byte) {
	line, _ := lenient.Decode[outputLine](text)
	part := line.Part
	p.Thread = cmp.Or(p.Thread, lenient.ID(line.Thread))
	if line.Type != "" {
		// Text may be followed by a tool call, which shows only when it ends.
		p.Resting = line.Type == "step_finish" && part.Reason == "stop"
	}
	switch line.Type {
	case "step_start":
		p.Answer = ""
		p.Failure = ""
		p.Ended = false
	case "text":
		p.Say(part.Text)
		// 2.x may exit before its last step_finish.
		p.Ended = true
	case "tool_use":
		p.Preview = preview(part.Tool, part.State.Input, p.Dir)
		p.Ended = false
		if wasDenied(part) {
			p.Deny(p.Preview)
		}
	case "step_finish":
		p.Tokens += part.Tokens.Total()
		p.Context = part.Tokens.Context().Or(p.Context)
		p.Usage = p.Usage.Plus(session.Usage{Tokens: part.Tokens.Total(), CostUSD: part.Cost})
		p.Ended = part.Reason != "tool-calls"
	case "error":
		p.Failure = cmp.Or(line.Error.Text(), "the turn failed")
	}
}

func wasDenied(call messagePart) bool {
	// 1.x turns a call of a tool that the agent lacks into one of "invalid".
	if call.Tool == "invalid" {
		return true
	}
	reason := strings.ToLower(call.State.Error)
	// 2.x begins the turn while it is still connecting to muster, whose tools every level allows.
	if strings.HasPrefix(reason, `no tool named "muster_`) {
		return false
	}
	// Other errors quote paths and a file's text, so a sign counts only at the start.
	signs := []string{
		"the user rejected permission", "the user has specified a rule", "this non-interactive run cannot ask the user for permission",
		"permission denied", "model tried to call unavailable tool", "unknown tool", "no tool named",
	}
	return slices.ContainsFunc(signs, func(sign string) bool { return strings.HasPrefix(reason, sign) })
}
