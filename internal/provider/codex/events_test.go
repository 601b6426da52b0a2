package codex

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"muster/internal/session"
)

func TestAThreadComesBackWithItsOwnApprovalsAfterAReview(t *testing.T) {
	home := t.TempDir()
	t.Setenv("CODEX_HOME", home)
	write := func(day, thread, source, approvals string) string {
		path := filepath.Join(home, "sessions", day, "rollout-1-"+thread+".jsonl")
		rows := fmt.Sprintf(`{"type":"session_meta","payload":{"source":%s}}`+"\n"+
			`{"type":"turn_context","payload":{"approval_policy":%q}}`+"\n", source, approvals)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(rows), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	write("2026/01/01", "lead", `"cli"`, "on-request")
	reviewers := write("2026/02/01", "reviewer", `{"subagent":"review"}`, "never")

	hook := fmt.Sprintf(`{"hook_event_name":"UserPromptSubmit","session_id":"lead","prompt":"look","transcript_path":%q}`, reviewers)
	events, err := Provider{}.Events([]byte(hook), session.Origin{})
	if err != nil {
		t.Fatal(err)
	}
	record := &session.Record{}
	for _, e := range events {
		record.Apply(e)
	}
	args, _ := Provider{}.ComeBack(record)
	if want := []string{"resume", "lead", "-a", "on-request"}; !slices.Equal(args, want) {
		t.Errorf("it comes back with %q, want %q", args, want)
	}
}
