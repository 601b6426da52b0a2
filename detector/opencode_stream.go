package detector

import (
	"cmp"
	"regexp"
)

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
