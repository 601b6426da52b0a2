package detector_test

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	"muster/detector"
	"muster/internal/board"
)

func TestStreams(t *testing.T) {
	for name, want := range map[string]string{
		"claude-exec-ok":              "answer Forty-two.",
		"claude-exec-denied":          "answer Not allowed. [Bash touch x]",
		"claude-exec-400":             "failure API Error: 400 mock: bad request",
		"claude-exec-turns":           "failure Reached maximum number of turns (2)",
		"claude-exec-sigterm":         "no answer",
		"claude-exec-sigint":          "failure [ede_diagnostic] result_type=user last_content_type=n/a stop_reason=null",
		"claude-exec-workflow":        "answer The background task has ended.",
		"claude-exec-retry":           "answer ok",
		"codex-exec-tool":             "answer All done.",
		"codex-exec-permission":       "answer All done. [Bash touch approved.txt; sleep 4]",
		"codex-exec-api-error":        "failure mock failure",
		"codex-exec-sigterm":          "no answer",
		"opencode-exec-tool":          "answer All done.",
		"opencode-exec-permission":    "no answer [bash touch approved.txt; sleep 4]",
		"opencode-exec-api-error":     "failure mock failure",
		"opencode-exec-sigterm":       "no answer",
		"opencode-v2-exec-success":    "answer All done.",
		"opencode-v2-exec-permission": "answer All done. [shell touch approved.txt; sleep 4]",
		"opencode-v2-exec-api-retry":  "failure mock failure",
	} {
		data, err := os.ReadFile("../testdata/headless/" + name + ".ndjson")
		if err != nil {
			t.Fatal(err)
		}
		provider, _, _ := strings.Cut(name, "-")
		s := detector.Stream{Provider: board.Provider(provider)}
		for line := range bytes.Lines(append([]byte("a warning\n"), data...)) {
			s.Read(line)
		}
		got := "no answer"
		if s.Failure != "" {
			got = "failure " + s.Failure
		} else if s.Ended && s.Answer != "" {
			got = "answer " + s.Answer
		}
		if s.Denied != nil {
			got += fmt.Sprint(" ", s.Denied)
		}
		if got != want || s.Thread == "" || strings.HasPrefix(got, "answer") && s.Tokens == 0 {
			t.Errorf("%s: got %q (thread %q, %d tokens), want %q", name, got, s.Thread, s.Tokens, want)
		}
	}
}
