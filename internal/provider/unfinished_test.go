package provider_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"muster/internal/provider"
	"muster/internal/provider/all"
	"muster/internal/session"
)

func TestWhatAChildLeavesUnfinished(t *testing.T) {
	const (
		listed    = `{"type":"system","subtype":"background_tasks_changed","tasks":[{"task_id":"a","description":"Audit"}]}`
		unlisted  = `{"type":"system","subtype":"background_tasks_changed","tasks":[]}`
		killed    = `{"type":"system","subtype":"task_updated","task_id":"a","patch":{"status":"killed"}}`
		stopped   = `{"type":"system","subtype":"task_notification","task_id":"a","status":"stopped","summary":"Audit"}`
		completed = `{"type":"system","subtype":"task_notification","task_id":"a","status":"completed"}`
		speaks    = `{"type":"assistant"}`
		started   = `{"type":"item.started","item":{"id":"1","type":"command_execution","command":"make","status":"in_progress"}}`
		ran       = `{"type":"item.completed","item":{"id":"1","type":"command_execution","command":"make","status":"completed"}}`
	)
	for name, c := range map[string]struct {
		provider session.Provider
		lines    []string
		want     string
	}{
		"killed after the last words": {"claude", []string{listed, speaks, killed, stopped, unlisted}, "Audit"},
		"unlisted first":              {"claude", []string{listed, speaks, unlisted, killed, stopped}, "Audit"},
		"running at the exit":         {"claude", []string{listed, speaks}, "Audit"},
		"stopped by the child":        {"claude", []string{listed, killed, stopped, unlisted, speaks}, ""},
		"completed":                   {"claude", []string{listed, speaks, completed}, ""},
		"a command left running":      {"codex", []string{started}, "Bash make"},
		"a command that ended":        {"codex", []string{started, ran}, ""},
	} {
		child := all.Providers().Get(c.provider).Child
		got := ""
		for _, work := range readChildOutput(child, []byte(strings.Join(c.lines, "\n"))).Unfinished {
			got += work.Name
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestRecordedChildrenThatAnsweredLeftNothingUnfinished(t *testing.T) {
	eachChild(t, func(t *testing.T, name session.Provider, child provider.Child) {
		paths, _ := filepath.Glob(headlessRecordings + string(name) + "-*.ndjson")
		for _, path := range paths {
			output, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			if p := readChildOutput(child, output); p.Ended && p.Failure == "" && len(p.Unfinished) > 0 {
				t.Errorf("%s: %v", path, p.Unfinished)
			}
		}
	})
}
