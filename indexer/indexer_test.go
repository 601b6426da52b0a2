package indexer

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"muster/internal/board"
	"muster/internal/join"
	"muster/internal/provider"
	"muster/internal/provider/claude"
	"muster/internal/session"
	"muster/internal/store"
	"muster/internal/text"
)

// fixture is one live run in a directory of its own.
type fixture struct {
	t     testing.TB
	dir   string
	facts join.Facts
}

func newFixture(t testing.TB) fixture {
	dir := t.TempDir()
	record := &session.Record{
		ID:          "s",
		Origin:      session.Origin{Provider: claude.Name},
		Turn:        session.Working,
		Transcripts: []string{dir + "/s.jsonl"},
		Launches:    []session.Launch{{RunID: "wf", TaskID: "t", At: time.Now().Add(time.Hour)}},
	}
	session := join.Observed{Alive: true, Hooked: true, Record: record}
	return fixture{t: t, dir: dir, facts: join.Facts{Check: true, Sessions: []join.Observed{session}}}
}

const (
	journalPath   = "s/subagents/workflows/wf/journal.jsonl"
	agentPath     = "s/subagents/workflows/wf/agent-a.jsonl"
	runRecordPath = "s/workflows/wf.json"
	startLine     = `{"type":"started","key":"k","agentId":"a","label":"l","phase":"P"}` + "\n"
)

func (f fixture) put(name, text string, mode int) {
	path := filepath.Join(f.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		f.t.Fatal(err)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|mode, 0o600)
	if err != nil {
		f.t.Fatal(err)
	}
	_, err = file.WriteString(text)
	if err := errors.Join(err, file.Close()); err != nil {
		f.t.Fatal(err)
	}
}

// indexer keeps nothing on disk, so each starts cold.
func (f fixture) indexer() *Indexer {
	x := New(store.Store{Root: os.DevNull}, provider.Set{{Name: claude.Name, Runs: claude.Spec().Runs}})
	x.HooksOnly = true
	return x
}

// summary also checks what must hold of any input: it encodes, and its text is clean.
func (f fixture) summary(x *Indexer) (*board.Group, string) {
	facts := x.Index(f.facts)
	session := facts.Sessions[0]
	group := session.Runs[0].Group
	texts := []string{group.Name, group.Note, session.Title, session.Preview}
	ids := map[string]bool{}
	for _, a := range group.Agents {
		texts = append(texts, a.Label, a.Phase, a.Model, a.Preview, a.Thread)
		ids[a.ID] = true
	}
	if len(ids) != len(group.Agents) {
		f.t.Fatalf("%d ids for %d agents", len(ids), len(group.Agents))
	}
	for _, content := range texts {
		if content != text.Line(content) {
			f.t.Fatalf("%q is not clean", content)
		}
	}
	encoded, err := json.Marshal(new(join.Joiner).Join(facts, time.Now()))
	if err != nil {
		f.t.Fatal(err)
	}
	return group, string(encoded)
}

// chunksDiffer reads a journal in pieces and whole, and describes any difference.
func (f fixture) chunksDiffer(journal string, cut func(left int) int) string {
	f.put(journalPath, "", os.O_TRUNC)
	x := f.indexer()
	for rest := journal; rest != ""; {
		n := cut(len(rest))
		f.put(journalPath, rest[:n], os.O_APPEND)
		rest = rest[n:]
		f.summary(x)
	}
	_, pieces := f.summary(x)
	if _, whole := f.summary(f.indexer()); pieces != whole {
		return "in pieces: " + pieces + "\nwhole: " + whole
	}
	return ""
}

func TestAJournalInAnyChunksEqualsItWhole(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	f := newFixture(t)
	line := rapid.Custom(func(t *rapid.T) string {
		pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "field") }
		return fmt.Sprintf(`{"type":%q,"key":%q,"agentId":%q,"label":%q,"phase":%q%s`+"\n",
			pick("started", "started", "result", "failed", "launched", "log"),
			pick("", "k1", "k2", "k3"),
			pick("", "a1", "a2", "a3", "a4"),
			pick("", "探索", "b"),
			pick("", "P", "Q"),
			pick("}", "}", "}\r", ""))
	})
	rapid.Check(t, func(t *rapid.T) {
		journal := strings.Join(rapid.SliceOfN(line, 0, 20).Draw(t, "lines"), "")
		if fault := f.chunksDiffer(journal, func(left int) int { return rapid.IntRange(1, left).Draw(t, "chunk") }); fault != "" {
			t.Fatal(fault)
		}
	})
}

// On macOS a watched directory costs a descriptor for each file in it.
func TestARunsDirectoryIsWatchedOnlyUntilItsJournalAppears(t *testing.T) {
	f := newFixture(t)
	x := f.indexer()
	watched := func() string {
		f.summary(x)
		paths := slices.Collect(maps.Keys(x.watched()))
		paths = slices.DeleteFunc(paths, func(path string) bool { return !strings.Contains(path, "workflows") })
		return strings.TrimPrefix(strings.Join(paths, " "), f.dir+"/")
	}
	for _, step := range []struct{ file, text, want string }{
		{agentPath, "", filepath.Dir(journalPath)},
		{journalPath, startLine, journalPath},
		{runRecordPath, `{"taskId":"t","status":"completed"}`, ""},
	} {
		f.put(step.file, step.text, os.O_TRUNC)
		if got := watched(); got != step.want {
			t.Errorf("with %s, %q is watched", step.file, got)
		}
	}
}

func FuzzJournal(fuzz *testing.F) {
	const resultLine = `{"type":"result","key":"k","agentId":"a","result":"ok"}` + "\n"
	const failedLine = `{"type":"failed","agentId":"#1"}` + "\n"
	fuzz.Add(startLine+resultLine+failedLine, uint8(7))
	f := newFixture(fuzz)
	fuzz.Fuzz(func(t *testing.T, journal string, size uint8) {
		f.t = t
		if fault := f.chunksDiffer(journal, func(left int) int { return min(left, int(size)+1+len(journal)/4) }); fault != "" {
			t.Fatal(fault)
		}
	})
}

func FuzzRecord(fuzz *testing.F) {
	fuzz.Add(`{"taskId":"t","status":"completed","workflowName":"n","error":"e","timestamp":"2026-01-01T00:00:00Z",` +
		`"startTime":1,"phases":[{"title":"P"}],"workflowProgress":[{"type":"workflow_phase","index":1,"title":"P"},` +
		`{"type":"workflow_agent","agentId":"a","label":"l (retry 1)","attempt":2,"phaseIndex":1,"state":"done",` +
		`"startedAt":1798710036049,"durationMs":5,"tokens":9,"resultPreview":"r","skipped":false,"cached":false}]}`)
	f := newFixture(fuzz)
	f.put(journalPath, startLine, os.O_TRUNC)
	fuzz.Fuzz(func(t *testing.T, record string) {
		f.t = t
		f.put(runRecordPath, record, os.O_TRUNC)
		group, _ := f.summary(f.indexer())
		if group.State == session.Done && !strings.Contains(record, "completed") && !strings.Contains(record, `\u`) {
			t.Fatal("done by default")
		}
	})
}

func FuzzTranscript(fuzz *testing.F) {
	fuzz.Add(`{"type":"user","timestamp":"2026-01-01T00:00:00Z","message":{"content":"[Workflow harness] x\ny"}}
{"type":"assistant","timestamp":1798710036049,"cwd":"/","message":{"model":"m","stop_reason":"end_turn",` +
		`"content":[{"type":"tool_use","name":"Read","input":{"file_path":"/a"}}],"usage":{"input_tokens":1}}}
`)
	f := newFixture(fuzz)
	f.put(journalPath, `{"type":"started","key":"k","agentId":"a"}`+"\n", os.O_TRUNC)
	fuzz.Fuzz(func(t *testing.T, transcript string) {
		f.t = t
		f.put(agentPath, transcript, os.O_TRUNC)
		f.summary(f.indexer())
	})
}
