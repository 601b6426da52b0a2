package detail_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"muster/internal/actor"
	"muster/internal/board"
	"muster/internal/detail"
	"muster/internal/provider/all"
	"muster/internal/session"
	"muster/internal/store"
	"muster/test/stage"
)

// FuzzDetail reads one text as every file that a detail comes from, for each provider.
func FuzzDetail(f *testing.F) {
	for _, text := range stage.Hostile() {
		f.Add(prompt(text) + words(text) + command("1", text))
		f.Add(actor.JSON(`{"taskId":"t","agentId":"a","result":{"k":%s},"logs":[%s],"error":%s}`, text, text, text))
		f.Add(actor.JSON(`{"payload":{"type":"custom_tool_call","name":%s,"input":%s}}`, text, text))
		f.Add(actor.JSON(`{"kind":"asked","request":{"text":%s,"questions":[{"options":[{"label":%s}]}]}}`, text, text))
	}
	dir := f.TempDir()
	reader := detail.Reader{Store: store.Store{Root: dir}, Providers: all.Providers()}
	runDir := dir + "/s/subagents/workflows/r"
	files := []string{
		dir + "/s.jsonl", dir + "/s/workflows/r.json", runDir + "/journal.jsonl", runDir + "/agent-a.jsonl", dir + "/tasks/s/1.json",
		reader.Store.Transcript("s"),
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, path := range files {
			if err := actor.Write(path, text); err != nil {
				t.Fatal(err)
			}
		}
		for _, name := range all.Providers().Names() {
			record := &session.Record{
				Origin: session.Origin{Provider: name, Home: dir}, Thread: "s", Transcripts: files[:1], PromptAt: time.Now(),
				Launches: []session.Launch{{RunID: "r", TaskID: "t"}},
			}
			agents := []*board.Agent{{ID: "a", Thread: "a", State: session.Failed}}
			groups := []*board.Group{{Source: board.Source(name), RunID: "r", State: session.Failed, Agents: agents}}
			sessions := []*board.Session{
				{Record: record, State: session.Blocked, Groups: groups},
				{Record: record, State: session.Blocked, Requests: []session.Request{{Text: "Allow: Bash"}}},
			}
			for s := range (board.Snapshot{Cards: []*board.Card{{Sessions: sessions}}}).Subjects() {
				holdsOnlyHarmlessText(t, reader.Read(s))
			}
		}
	})
}

func holdsOnlyHarmlessText(t *testing.T, d board.Detail) {
	data, err := json.Marshal(d)
	if err != nil {
		t.Fatal(err)
	}
	in := json.NewDecoder(bytes.NewReader(data))
	for token, err := in.Token(); err == nil; token, err = in.Token() {
		text, _ := token.(string)
		if harm := stage.Harmful(strings.NewReplacer("\n", "", "\t", "").Replace(text)); harm != "" {
			t.Fatalf("%s in %q", harm, text)
		}
	}
}
