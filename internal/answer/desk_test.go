package answer

import (
	"testing"
	"time"

	"muster/internal/board"
	"muster/internal/provider"
)

// A server's requests have no token, so only the key keeps an answer from passing to another.
func TestAKeyChangesWithAllButTheTime(t *testing.T) {
	shown := live{Asked: provider.Asked{ID: "1", Request: board.OpenRequest{Tool: "Bash", Text: "make"}}}
	for name, change := range map[string]func(*live){
		"id":        func(l *live) { l.ID = "2" },
		"asker":     func(l *live) { l.Agent = "a1" },
		"tool":      func(l *live) { l.Request.Tool = "Deploy" },
		"text":      func(l *live) { l.Request.Text = "make clean" },
		"plan":      func(l *live) { l.Request.Plan = "Delete it all" },
		"questions": func(l *live) { l.Request.Questions = []board.Question{{Text: "Which?"}} },
	} {
		other := shown
		change(&other)
		if other.key("s1") == shown.key("s1") {
			t.Errorf("the key leaves out the %s", name)
		}
	}
	if shown.key("s2") == shown.key("s1") {
		t.Error("the key leaves out the session")
	}
	later := shown
	later.Request.At = time.Now()
	if later.key("s1") != shown.key("s1") {
		t.Error("the key changes with the time")
	}
}
