package codex

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"muster/internal/lenient"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/text"
	"muster/internal/toolcall"
)

// outputLine is a line that `codex exec --json` prints.
type outputLine struct {
	Type    string
	Thread  string `json:"thread_id"`
	Message string
	Error   struct{ Message string }
	Usage   struct {
		Input  int `json:"input_tokens"`
		Output int `json:"output_tokens"`
	}
	Item outputItem
}

// outputItem is a message or a tool call.
type outputItem struct {
	ID, Type, Text, Command, Status, Tool string
	ExitCode                              *int `json:"exit_code"`
	Error                                 struct{ Message string }
	Output                                string `json:"aggregated_output"`
	Arguments                             json.RawMessage
	Changes                               []struct{ Path string }
}

// ReadOutput implements provider.Child.
func (Provider) ReadOutput(p *provider.Output, text []byte) {
	line, _ := lenient.Decode[outputLine](text)
	if strings.HasPrefix(line.Type, "item.") || strings.HasPrefix(line.Type, "turn.") {
		p.Retry = ""
	}
	switch {
	case line.Type == "error":
		noteRetry(p, line.Message)
	case line.Type == "thread.started":
		p.Thread = lenient.ID(line.Thread)
	case line.Type == "turn.completed":
		p.Ended = true
		p.Tokens = max(p.Tokens, line.Usage.Input+line.Usage.Output)
		p.StateTotal(session.Usage{Tokens: line.Usage.Input + line.Usage.Output}, 1)
		rest(p)
	case line.Type == "turn.failed":
		rest(p)
		p.Failure = cmp.Or(errorText(line.Error.Message), "the turn failed")
		p.Cause.ResetsAt = resetTime(line.Error.Message, time.Now())
	case line.Item.Type == "agent_message":
		p.Say(line.Item.Text)
	default:
		line.noteToolCall(p)
	}
}

// resetTime reads "try again at 3:45 PM" or, for another day, "try again at Jan 3rd, 2027 3:45 PM". Codex cuts the seconds off.
func resetTime(message string, now time.Time) time.Time {
	found := regexp.MustCompile(`[Tt]ry again at (?:(\w{3} \d+)[a-z]{2}, (\d{4}) )?(\d+:\d\d [AP]M)`).FindStringSubmatch(message)
	if found == nil {
		return time.Time{}
	}
	day := cmp.Or(strings.TrimSpace(found[1]+" "+found[2]), now.Format("Jan 2 2006"))
	at, err := time.ParseInLocation("Jan 2 2006 3:04 PM", day+" "+found[3], now.Location())
	if err != nil {
		return time.Time{}
	}
	return at.Add(time.Minute).UTC()
}

// noteRetry reads an error such as "Reconnecting... 1/5 (the reason)".
func noteRetry(p *provider.Output, message string) {
	var attempt, most int
	if _, err := fmt.Sscanf(message, "Reconnecting... %d/%d", &attempt, &most); err == nil {
		_, reason, _ := strings.Cut(message, "(")
		p.Retrying(strings.TrimSuffix(reason, ")"), attempt, most, 0)
	}
}

// rest notes the end of the only turn. Codex waits for no command after that.
func rest(p *provider.Output) {
	p.Resting = true
	for i := range p.Unfinished {
		p.Unfinished[i].Stopped = true
	}
}

func (line outputLine) noteToolCall(p *provider.Output) {
	call, refused := line.Item.toolCall(p.Dir)
	if call == "" {
		return
	}
	p.Preview = text.Line(call)
	if line.Type == "item.started" {
		// Words before a tool call are not the answer.
		p.Answer = ""
	}
	// A command can outlast the call that started it, and ends with Codex.
	if line.Item.Type == "command_execution" && line.Item.Status == "in_progress" {
		p.Leave(provider.Work{ID: line.Item.ID, Name: p.Preview})
	} else {
		p.Finish(line.Item.ID)
	}
	if refused || line.Item.Status == "declined" {
		p.Deny(call)
	}
}

// toolCall describes the item if it is a tool call, and says whether it failed for want of permission.
func (item outputItem) toolCall(dir string) (call string, refused bool) {
	failed := item.Status == "failed"
	switch {
	case item.Type == "command_execution":
		// A command that failed with no exit code never ran.
		return "Bash " + shellScript(item.Command), failed && item.ExitCode == nil
	case item.Type == "file_change" && len(item.Changes) > 0:
		return toolcall.Input{Path: item.Changes[0].Path}.Preview("Edit", dir), failed
	case item.Type == "mcp_tool_call":
		return item.Tool, strings.Contains(item.Error.Message, "approval")
	}
	return "", false
}

// shellScript takes the script out of "/bin/bash -c 'script'".
func shellScript(command string) string {
	words, _ := shellquote.Split(command)
	if len(words) == 3 && strings.HasSuffix(words[1], "c") {
		return words[2]
	}
	return command
}
