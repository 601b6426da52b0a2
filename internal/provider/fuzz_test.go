package provider_test

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"muster/indexer"
	"muster/internal/board"
	"muster/internal/join"
	"muster/internal/lenient"
	"muster/internal/provider/all"
	"muster/internal/session"
	"muster/internal/store"
	"muster/internal/text"
	"muster/test/stage"
)

// FuzzPayloads folds each line, as a payload of each provider, into a record.
func FuzzPayloads(f *testing.F) {
	for _, name := range []string{
		"claude/two-prompts", "claude/plain-subagents-headless", "codex/codex-question",
		"opencode/opencode-v2-question", "opencode/opencode-subagent-permission",
		"pi/pi-permission", "pi/pi-subagents", "gemini/gemini-question", "gemini/gemini-subagents",
	} {
		var last []byte
		for _, payload := range stage.Payloads(f, testdata+"/recordings/"+name+".jsonl") {
			f.Add(append(last, payload...))
			last = slices.Concat(payload, []byte("\n"))
		}
	}
	f.Fuzz(func(t *testing.T, payloads []byte) {
		for _, p := range all.Providers() {
			var r session.Record
			for payload := range bytes.Lines(payloads) {
				fold(p, &r, payload)
			}
			if r.Thread != "" && !text.SafeID(r.Thread) {
				t.Fatalf("thread %q", r.Thread)
			}
			showsOnlyHarmlessText(t, join.Facts{Sessions: []join.Observed{{Record: &r, Alive: true}}})
		}
	})
}

// FuzzTranscript reads the same text as each provider's transcript of a lead and of a subagent.
func FuzzTranscript(fuzz *testing.F) {
	rows := []string{
		`{"type":"user","timestamp":"2026-01-01T00:00:00Z","message":{"content":"[Workflow harness] x\ny"}}`,
		`{"type":"assistant","timestamp":1798710036049,"cwd":"/","message":{"model":"m","stop_reason":"end_turn",` +
			`"content":[{"type":"tool_use","name":"Read","input":{"file_path":"/a"}}],"usage":{"input_tokens":1}}}`,
		`{"type":"user","timestamp":1798710036050,"message":{"content":[{"type":"tool_result"}]},` +
			`"toolUseResult":{"status":"async_launched","agentId":"b","description":"d"}}`,
		`{"type":"queue-operation","operation":"enqueue","timestamp":1798710036051,` +
			`"content":"<task-notification><task-id>b</task-id><status>failed</status>"}`,
		`{"type":"event_msg","timestamp":1798710036052,"payload":{"type":"task_complete","turn_id":"t","agent_path":"/root/x",` +
			`"error":{"message":"{\"error\":{\"message\":\"m\"}}"}}}`,
		`{"id":"u","type":"user","timestamp":"2027-01-01T00:00:00Z","content":[{"text":"x"}],"displayContent":"@x"}`,
		`{"id":"g","type":"gemini","timestamp":"2027-01-01T00:00:01Z","model":"m","content":"y","tokens":{"input":1,"total":2},` +
			`"toolCalls":[{"id":"c","name":"run_shell_command","status":"cancelled","args":{"command":"ls"}}]}`,
		`{"$patch":{"removeIds":["g"]}}`,
	}
	fuzz.Add(strings.Join(rows, "\n") + "\n")
	path := fuzz.TempDir() + "/s.jsonl"
	fuzz.Fuzz(func(t *testing.T, transcript string) {
		if err := os.WriteFile(path, []byte(transcript), 0o600); err != nil {
			t.Fatal(err)
		}
		for _, name := range all.Providers().Names() {
			record := &session.Record{
				ID: "s", Origin: session.Origin{Provider: name}, Turn: session.Working, Transcripts: []string{path},
				Subagents: []session.Subagent{{ID: "c", State: session.Working, Transcript: path}},
			}
			x := indexer.New(store.Store{Root: os.DevNull}, all.Providers())
			x.HooksOnly = true
			facts := join.Facts{Check: true, Sessions: []join.Observed{{Record: record, Alive: true, Hooked: true}}}
			showsOnlyHarmlessText(t, x.Index(facts))
		}
	})
}

// FuzzStatusLine reads the same text as the input of each provider's status line.
func FuzzStatusLine(f *testing.F) {
	f.Add([]byte(`{"session_id":"s","context_window":{"context_window_size":200000},"cost":{"total_cost_usd":1.5},` +
		`"rate_limits":{"five_hour":{"used_percentage":37,"resets_at":1798710036},"seven_day":{"used_percentage":1e9}}}`))
	f.Add([]byte(`{"session_id":"s","cost":{"total_cost_usd":1e300}}`))
	f.Fuzz(func(t *testing.T, input []byte) {
		for _, p := range all.Providers() {
			liner := p.StatusLiner
			if liner == nil {
				continue
			}
			thread, figures, err := liner.ReadStatusLine(input)
			if err != nil {
				continue
			}
			if _, err := json.Marshal(figures); err != nil || !text.SafeID(thread) || figures.Usage.CostUSD < 0 {
				t.Fatalf("thread %q has %+v: %v", thread, figures, err)
			}
		}
	})
}

// FuzzAnswer gives each provider's waiting hook a request, and words any answer that fits it.
func FuzzAnswer(f *testing.F) {
	const claude = `{"hook_event_name":"PermissionRequest","session_id":"s",`
	const questions = `"questions":[{"question":"Which?","options":[{"label":"a"},{"label":"b"}]}]`
	for _, request := range []string{
		claude + `"tool_name":"Bash","tool_input":{"command":"ls"}}`,
		claude + `"tool_name":"ExitPlanMode","tool_input":{"plan":"p"}}`,
		claude + `"tool_name":"AskUserQuestion","tool_input":{` + questions + `}}`,
		`{"type":"permission.asked","properties":{"id":"r","sessionID":"s","permission":"bash","patterns":["ls"]}}`,
		`{"type":"question.asked","properties":{"id":"r","sessionID":"s",` + questions + `}}`,
		`{"type":"form.created","data":{"form":{"id":"r","sessionID":"s","metadata":{"kind":"question"},` +
			`"fields":[{"key":"k","type":"string","options":[{"value":"a"},{"value":"b"}]}]}}}`,
	} {
		for _, answer := range []string{`{"allow":true}`, `{"reason":"no"}`, `{"allow":true,"replies":[{"picked":[1]}]}`} {
			f.Add([]byte(request), []byte(answer))
		}
	}
	f.Setenv("XDG_STATE_HOME", f.TempDir())
	f.Setenv("CLAUDE_CODE_ENTRYPOINT", "cli")
	f.Fuzz(func(t *testing.T, request, answerText []byte) {
		answer, _ := lenient.Decode[board.Answer](answerText)
		for _, p := range all.Providers() {
			holder := p.Holder
			if holder == nil {
				continue
			}
			held, _ := holder.Hold(request, session.Origin{})
			if held == nil || held.Why != "" || held.Request.Partial || answer.Fits(held.Request) != nil {
				continue
			}
			if decision, err := held.Decision(answer); err != nil || !json.Valid(decision) {
				t.Fatalf("the decision is %q: %v", decision, err)
			}
		}
	})
}

func showsOnlyHarmlessText(t *testing.T, facts join.Facts) {
	b := new(join.Joiner).Join(facts, time.Now())
	if _, err := json.Marshal(b); err != nil {
		t.Fatal(err)
	}
	for _, s := range b.Sessions() {
		stage.Harmless(t, s.Title, s.Preview, s.Model)
		for _, a := range s.Subagents {
			stage.Harmless(t, a.ID, a.Label, a.Preview, a.Model)
		}
	}
}
