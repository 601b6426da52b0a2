package detector

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"muster/internal/board"
)

const maxDenied = 50

// Stream is what a headless agent's JSON output has said so far.
type Stream struct {
	Provider board.Provider
	// Dir is where the agent runs, for short paths.
	Dir                    string
	Thread, Model, Preview string
	Tokens                 int
	Denied                 []string
	// Answer is the last words, whole. They are final only if Ended is set.
	Answer, Failure string
	Ended           bool
}

// Read takes in one line. A line that makes no sense changes nothing.
func (s *Stream) Read(line []byte) {
	switch s.Provider {
	case board.Claude:
		s.claude(line)
	case board.Codex:
		s.codex(line)
	case board.OpenCode:
		s.opencode(line)
	}
}

// Deny notes a refused tool call, once.
func (s *Stream) Deny(call string) {
	if call = board.Text(call); call != "" && len(s.Denied) < maxDenied && !slices.Contains(s.Denied, call) {
		s.Denied = append(s.Denied, call)
	}
}

func (s *Stream) say(text string) { s.Answer, s.Preview = text, cmp.Or(board.Text(text), s.Preview) }

func (s *Stream) claude(line []byte) {
	type event struct {
		ClaudeRow
		Subtype  string   `json:"subtype"`
		Session  string   `json:"session_id"`
		Start    string   `json:"model"`
		Subagent string   `json:"parent_tool_use_id"`
		IsError  bool     `json:"is_error"`
		Result   string   `json:"result"`
		Errors   []string `json:"errors"`
		Denials  []struct {
			Tool  string    `json:"tool_name"`
			Input ToolInput `json:"tool_input"`
		} `json:"permission_denials"`
	}
	e, _ := Decode[event](line)
	e.Dir, s.Thread = s.Dir, cmp.Or(safe(e.Session), s.Thread)
	switch {
	case e.Subagent != "":
	case e.Type == "system" && e.Subtype == "init":
		s.Model = cmp.Or(board.Text(e.Start), s.Model)
	case e.Type == "assistant":
		s.Model, s.Preview = cmp.Or(e.Model(), s.Model), cmp.Or(e.Preview(), s.Preview)
		s.Tokens, s.Ended = cmp.Or(e.Message.Usage.Total(), s.Tokens), false
	case e.Type == "user":
		// A tool that the access level leaves out is not denied but unknown.
		if _, rest, ok := strings.Cut(string(line), "No such tool available: "); ok {
			s.Deny(rest[:max(strings.IndexAny(rest, ` .<"\`), 0)])
		}
	case e.Type == "result":
		// With a workflow there are two, and the last one counts.
		s.Answer, s.Failure, s.Ended = e.Result, "", true
		if e.IsError || e.Subtype != "success" {
			s.Answer, s.Failure = "", board.Text(cmp.Or(strings.Join(e.Errors, "; "), e.Result, e.Subtype, "the turn failed"))
		}
		for _, d := range e.Denials {
			s.Deny(d.Input.Preview(d.Tool, s.Dir))
		}
	}
}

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

func (s *Stream) opencode(line []byte) {
	type event struct {
		Type    string
		Session string `json:"sessionID"`
		Part    OpenCodePart
		Error   OpenCodeError
	}
	e, _ := Decode[event](line)
	s.Thread = cmp.Or(s.Thread, safe(e.Session))
	switch part := e.Part; e.Type {
	case "step_start":
		s.Answer, s.Failure, s.Ended = "", "", false
	case "text":
		// 2.x may exit before its last step_finish.
		s.say(part.Text)
		s.Ended = true
	case "tool_use":
		s.Preview, s.Ended = part.State.Input.Preview(cmp.Or(part.State.Input.Tool, part.Tool), s.Dir), false
		// 1.x turns a call of a tool that the agent lacks into one of "invalid".
		if part.Tool == "invalid" || regexp.MustCompile(`(?i)permission|unavailable tool|unknown tool|no tool named|rule which prevents`).MatchString(part.State.Error) {
			s.Deny(s.Preview)
		}
	case "step_finish":
		s.Tokens, s.Ended = s.Tokens+part.Tokens.Total(), part.Reason != "tool-calls"
	case "error":
		s.Failure = cmp.Or(e.Error.Text(), "the turn failed")
	}
}
