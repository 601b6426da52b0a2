package detector_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"muster/detector"
	"muster/internal/board"
	"muster/internal/stage"
)

func harmless(t *testing.T, texts ...string) {
	for _, text := range texts {
		if stage.Harmful(text) != "" || len([]rune(text)) > board.TextLimit {
			t.Fatalf("%q", text)
		}
	}
}

// FuzzPayloads folds each line, as a payload of each provider, into a record.
func FuzzPayloads(f *testing.F) {
	for _, name := range []string{"claude/two-prompts", "claude/plain-subagents-headless", "codex/codex-question", "opencode/opencode-v2-question", "opencode/opencode-subagent-permission"} {
		recording, err := os.ReadFile("../testdata/recordings/" + name + ".jsonl")
		if err != nil {
			f.Fatal(err)
		}
		var last []byte
		for raw := range bytes.Lines(recording) {
			var l stage.Line
			if json.Unmarshal(raw, &l) == nil && l.Payload != nil {
				f.Add(append(last, l.Payload...))
				last = slices.Concat(l.Payload, []byte("\n"))
			}
		}
	}
	f.Fuzz(func(t *testing.T, payloads []byte) {
		for _, provider := range board.Providers() {
			var r board.Record
			for payload := range bytes.Lines(payloads) {
				events, _ := detector.Detect(provider, payload, time.Now())
				for _, e := range events {
					r.Apply(e)
				}
			}
			if _, err := json.Marshal(r); err != nil || r.Thread != "" && !board.SafeID(r.Thread) {
				t.Fatalf("%v, thread %q", err, r.Thread)
			}
			for _, s := range board.Join(board.Facts{Sessions: []board.Observed{{Record: &r, Alive: true}}}, time.Now()).Sessions() {
				harmless(t, s.Title, s.Preview, s.Model)
				for _, a := range s.Subagents {
					harmless(t, a.ID, a.Label, a.Preview, a.Model)
				}
			}
		}
	})
}

func FuzzMeta(f *testing.F) {
	for _, test := range metaCases() {
		f.Add(test.script[:min(len(test.script), 500)])
	}
	f.Fuzz(func(t *testing.T, script string) {
		meta := detector.ParseMeta(script)
		harmless(t, append(meta.Phases, meta.Name)...)
	})
}

func FuzzStream(f *testing.F) {
	paths, _ := filepath.Glob("../testdata/headless/*-exec-[dpt]*.ndjson")
	for _, path := range paths {
		output, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(output)
	}
	f.Fuzz(func(t *testing.T, output []byte) {
		for _, provider := range board.Providers() {
			s := detector.Stream{Provider: provider}
			for line := range bytes.Lines(output) {
				s.Read(line)
			}
			if harmless(t, append(s.Denied, s.Model, s.Preview, s.Failure)...); s.Thread != "" && !board.SafeID(s.Thread) {
				t.Fatalf("thread %q", s.Thread)
			}
		}
	})
}
