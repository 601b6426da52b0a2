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
	"muster/internal/provider/all"
	"muster/internal/stage"
	"muster/internal/store"
)

// FuzzPayloads folds each line, as a payload of each provider, into a record.
func FuzzPayloads(f *testing.F) {
	for _, name := range []string{
		"claude/two-prompts", "claude/plain-subagents-headless", "codex/codex-question",
		"opencode/opencode-v2-question", "opencode/opencode-subagent-permission",
	} {
		var last []byte
		for _, payload := range stage.Payloads(f, testdata+"/recordings/"+name+".jsonl") {
			f.Add(append(last, payload...))
			last = slices.Concat(payload, []byte("\n"))
		}
	}
	f.Fuzz(func(t *testing.T, payloads []byte) {
		for _, p := range all.Providers() {
			var r board.Record
			for payload := range bytes.Lines(payloads) {
				fold(p, &r, payload)
			}
			if r.Thread != "" && !board.SafeID(r.Thread) {
				t.Fatalf("thread %q", r.Thread)
			}
			showsOnlyHarmlessText(t, board.Facts{Sessions: []board.Observed{{Record: &r, Alive: true}}})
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
	}
	fuzz.Add(strings.Join(rows, "\n") + "\n")
	path := fuzz.TempDir() + "/s.jsonl"
	fuzz.Fuzz(func(t *testing.T, transcript string) {
		if err := os.WriteFile(path, []byte(transcript), 0o600); err != nil {
			t.Fatal(err)
		}
		for _, name := range all.Providers().Names() {
			record := &board.Record{
				ID: "s", Origin: board.Origin{Provider: name}, Turn: board.Working, Transcripts: []string{path},
				Subagents: []board.Subagent{{ID: "c", State: board.Working, Transcript: path}},
			}
			x := indexer.New(store.Store{Root: os.DevNull}, all.Providers())
			x.HooksOnly = true
			facts := board.Facts{Check: true, Sessions: []board.Observed{{Record: record, Alive: true, Hooked: true}}}
			showsOnlyHarmlessText(t, x.Index(facts))
		}
	})
}

func showsOnlyHarmlessText(t *testing.T, facts board.Facts) {
	b := board.Join(facts, time.Now())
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
