package feed_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"muster/test/stage"
)

func wantJSON(t *testing.T, want string, values ...any) {
	t.Helper()
	if got, _ := json.Marshal(values); string(got) != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestARunsUsageCoversEveryResponseOfEveryAgent(t *testing.T) {
	s := stage.New(t)
	run := s.Agent(stage.Claude).Launch("review", "t1")
	response := func(id string, input, output int) string {
		const row = `{"type":"assistant","message":{"id":%q,"usage":{"input_tokens":%d,"output_tokens":%d}}}`
		return fmt.Sprintf(row+"\n", id, input, output)
	}
	s.Write(run.Transcript("a"), response("1", 100, 1)+response("1", 100, 10)+response("2", 200, 20))
	s.Write(run.Transcript("b"), response("3", 50, 5))
	run.Start("a", "b")
	g := s.Board().Cards[0].Sessions[0].Groups[0]
	wantJSON(t, `[220,{"tokens":200},{"tokens":330},{"tokens":385}]`, g.Agents[0].Tokens, g.Agents[0].Context, g.Agents[0].Usage, g.Usage)
}

func TestCodexStatesContextUsageAndLimits(t *testing.T) {
	s := stage.New(t)
	path := s.Root + "/rollout.jsonl"
	s.Write(path, `{"type":"event_msg","payload":{"type":"token_count","info":{"total_token_usage":{"total_tokens":2500},`+
		`"last_token_usage":{"total_tokens":1250},"model_context_window":475000},"rate_limits":{`+
		`"primary":{"used_percent":42.5,"window_minutes":300},"secondary":{"used_percent":1,"window_minutes":10080,"resets_at":5}}}}`+"\n"+
		// A model's own allowance is not the account's.
		`{"type":"event_msg","payload":{"type":"token_count","info":{"total_token_usage":{"total_tokens":2500},`+
		`"last_token_usage":{"total_tokens":1250},"model_context_window":475000},"rate_limits":{"limit_id":"codex_other",`+
		`"primary":{"used_percent":3,"window_minutes":300}}}}`+"\n")
	s.Agent(stage.Codex).Hook(fmt.Sprintf(`{"hook_event_name":"UserPromptSubmit","session_id":"t","transcript_path":%q}`, path))
	session := s.Board().Cards[0].Sessions[0]
	wantJSON(t, `[{"tokens":1250,"window":475000},{"tokens":2500},[{"window":"5h","used_percent":42.5}]]`,
		session.Context, session.Usage, session.RateLimits)
}

func TestOpenCodeStatesContextUsageAndCost(t *testing.T) {
	const step = `"tokens":{"input":1000,"output":50,"cache":{"read":200}}`
	const total = `"cost":0.25,"tokens":{"input":2000,"output":100,"cache":{"read":400}}`
	for line, events := range map[string][][2]string{
		"1.x": {
			{"message.part.updated", `,"part":{"type":"step-finish",` + step + `}`},
			{"session.updated", `,"info":{"id":"a",` + total + `}`},
		},
		"2.x": {{"session.step.ended", "," + step}, {"session.usage.updated", "," + total}},
	} {
		t.Run(line, func(t *testing.T) {
			s := stage.New(t)
			a := s.Agent(stage.OpenCode)
			opencode(a, "a", "session.status", busy)
			for _, e := range events {
				opencode(a, "a", e[0], e[1])
			}
			session := s.Board().Cards[0].Sessions[0]
			wantJSON(t, `[{"tokens":1200},{"tokens":2500,"costUsd":0.25}]`, session.Context, session.Usage)

			opencode(a, "b", "message.part.updated", userText)
			session = s.Board().Cards[0].Sessions[0]
			wantJSON(t, `[{"tokens":0},{"tokens":0}]`, session.Context, session.Usage)
		})
	}
}
