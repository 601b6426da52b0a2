package feed_test

import (
	"fmt"
	"testing"

	"muster/test/stage"
)

func opencode(a *stage.Agent, session, kind, fields string) {
	a.Hook(fmt.Sprintf(`{"type":%q,"properties":{"sessionID":%q%s}}`, kind, session, fields))
}

const (
	busy     = `,"status":{"type":"busy"}`
	userText = `,"part":{"type":"text","text":"Go"}`
	answer   = `,"part":{"type":"text","text":"Done.","time":{}}`
)

func TestOpenCodeSessionsCombine(t *testing.T) {
	s := stage.New(t)
	a := s.Agent(stage.OpenCode)
	opencode(a, "root", "session.status", busy)
	opencode(a, "kid", "session.created", `,"info":{"id":"kid","parentID":"root","title":"Look (@general subagent)"}`)
	opencode(a, "root", "session.idle", "")
	s.Shows(s.Board, "working {Look:working}")
	opencode(a, "kid", "permission.asked", `,"id":"p1"`)
	opencode(a, "kid", "permission.asked", `,"id":"p2"`)
	opencode(a, "kid", "session.status", busy)
	opencode(a, "kid", "permission.replied", `,"requestID":"p1","reply":"once"`)
	s.Shows(s.Board, "blocked {Look:working}")
	opencode(a, "kid", "permission.replied", `,"requestID":"p2","reply":"once"`)
	opencode(a, "kid", "session.idle", "")
	s.Shows(s.Board, "done {Look:done}")
}

func TestOpenCodeIdleIsNotAlwaysSuccess(t *testing.T) {
	for want, events := range map[string][][2]string{
		"done":   {{"message.part.updated", answer}},
		"idle":   {{"message.part.updated", answer}, {"session.status", `,"status":{"type":"retry"}`}},
		"failed": {{"message.part.updated", answer}, {"session.error", `,"error":{"name":"APIError"}`}},
	} {
		s := stage.New(t)
		a := s.Agent(stage.OpenCode)
		opencode(a, "root", "message.part.updated", userText)
		for _, e := range append(events, [2]string{"session.idle", ""}, [2]string{"session.idle", ""}) {
			opencode(a, "root", e[0], e[1])
		}
		s.Shows(s.Board, want)
	}
}

func TestOpenCodeIsDoneOnlyOnceTheModelHasAnswered(t *testing.T) {
	const (
		step   = `,"part":{"type":"step-start"}`
		calls  = `,"part":{"type":"step-finish","reason":"tool-calls"}`
		stops  = `,"part":{"type":"step-finish","reason":"stop"}`
		notice = `,"part":{"type":"text","text":"Pruned 3 calls","ignored":true}`
	)
	for name, c := range map[string]struct {
		beforeIdle, afterIdle []string
		want                  string
	}{
		"Esc between two steps":       {[]string{step, answer, calls}, nil, "idle"},
		"an answer after a tool call": {[]string{step, calls, step, stops}, nil, "done"},
		"a plugin's notice in a turn": {[]string{step, answer, stops, notice}, nil, "done"},
		"a plugin's notice at rest":   {[]string{step, answer, stops}, []string{notice}, "done"},
	} {
		t.Run(name, func(t *testing.T) {
			s := stage.New(t)
			a := s.Agent(stage.OpenCode)
			opencode(a, "root", "message.part.updated", userText)
			for _, part := range c.beforeIdle {
				opencode(a, "root", "message.part.updated", part)
			}
			opencode(a, "root", "session.idle", "")
			for _, part := range c.afterIdle {
				opencode(a, "root", "message.part.updated", part)
			}
			s.Shows(s.Board, c.want)
		})
	}
}

func TestASessionLeftWorkingKeepsItsPaneBusy(t *testing.T) {
	s := stage.New(t)
	a := s.Agent(stage.OpenCode)
	opencode(a, "first", "message.part.updated", userText)
	opencode(a, "second", "session.created", "")
	opencode(a, "old", "session.updated", `,"info":{"id":"old","title":"Renamed"}`)
	s.Shows(s.Board, "working {Go:working}")
	opencode(a, "first", "message.part.updated", answer)
	opencode(a, "first", "session.idle", "")
	s.Shows(s.Board, "idle {Go:done}")
	equal(t, "the lead", paneOf(s.Board(), "second"), "")
}
