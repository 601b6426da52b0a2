package detector

import (
	"cmp"
	"strings"

	"muster/internal/board"
)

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

// ClaudeHookOutput returns what a hook printed, if a line of headless output reports that.
func ClaudeHookOutput(line []byte) string {
	event, _ := Decode[struct{ Subtype, Stdout string }](line)
	if event.Subtype != "hook_response" {
		return ""
	}
	return strings.TrimSpace(event.Stdout)
}
