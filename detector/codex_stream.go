package detector

import (
	"cmp"
	"strings"

	"muster/internal/board"

	"github.com/kballard/go-shellquote"
)

func (s *Stream) codex(line []byte) {
	type failure struct{ Message string }
	type event struct {
		Type   string
		Thread string `json:"thread_id"`
		Error  failure
		Usage  struct {
			Input  int `json:"input_tokens"`
			Output int `json:"output_tokens"`
		}
		Item struct {
			Type, Text, Command, Status, Tool string
			Exit                              *int `json:"exit_code"`
			Error                             failure
			Changes                           []struct{ Path string }
		}
	}
	e, _ := Decode[event](line)
	item := e.Item
	call, refused := "", item.Status == "declined"
	switch {
	case e.Type == "thread.started":
		s.Thread = safe(e.Thread)
	case e.Type == "turn.completed":
		s.Ended, s.Tokens = true, max(s.Tokens, e.Usage.Input+e.Usage.Output)
	case e.Type == "turn.failed":
		s.Failure = cmp.Or(CodexError(e.Error.Message), "the turn failed")
	case item.Type == "agent_message":
		s.say(item.Text)
	case item.Type == "command_execution":
		// A command that failed with no exit code never ran.
		call, refused = "Bash "+shellScript(item.Command), refused || item.Status == "failed" && item.Exit == nil
	case item.Type == "file_change" && len(item.Changes) > 0:
		call, refused = ToolInput{Path: item.Changes[0].Path}.Preview("Edit", s.Dir), refused || item.Status == "failed"
	case item.Type == "mcp_tool_call":
		call, refused = item.Tool, refused || strings.Contains(item.Error.Message, "approval")
	}
	if call == "" {
		return
	}
	// Words before a tool call are not the answer.
	if s.Preview = board.Text(call); e.Type == "item.started" {
		s.Answer = ""
	}
	if refused {
		s.Deny(call)
	}
}

// shellScript takes the script out of "/bin/bash -c 'script'".
func shellScript(command string) string {
	if words, _ := shellquote.Split(command); len(words) == 3 && strings.HasSuffix(words[1], "c") {
		return words[2]
	}
	return command
}
