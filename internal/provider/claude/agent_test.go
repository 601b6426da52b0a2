package claude

import (
	"os"
	"slices"
	"testing"
)

func TestAnAgentsTaskIsFoundHoweverItsTranscriptArrives(t *testing.T) {
	const (
		other   = `{"type":"attachment"}` + "\n"
		task    = `{"type":"user","timestamp":"2026-01-01T00:00:00Z","message":{"content":"Task"}}` + "\n"
		undated = `{"type":"user","message":{"content":"Task"}}` + "\n"
		later   = `{"type":"user","timestamp":"2026-01-01T00:00:09Z","message":{"content":"Later"}}` + "\n"
	)
	tooMany := slices.Repeat([]string{other}, headRows)
	for name, c := range map[string]struct {
		// An empty piece empties the file.
		pieces []string
		want   string
	}{
		"after other rows":        {[]string{other, other, task, later}, "Task"},
		"in two halves":           {[]string{other + task[:9], task[9:]}, "Task"},
		"without its time":        {[]string{undated, later}, "Task"},
		"too far in":              {slices.Concat(tooMany, []string{later}), ""},
		"in a file written again": {slices.Concat(tooMany, []string{"", task}), "Task"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			agent := agentFiles{ID: "a"}
			written := ""
			for _, piece := range c.pieces {
				if written += piece; piece == "" {
					written = ""
				}
				if err := os.WriteFile(dir+"/agent-a.jsonl", []byte(written), 0o600); err != nil {
					t.Fatal(err)
				}
				agent.Read([]string{dir}, true)
			}
			if agent.task != c.want {
				t.Errorf("the task is %q, want %q", agent.task, c.want)
			}
		})
	}
}
