package provider_test

import (
	"fmt"
	"strings"
	"testing"

	"muster/internal/provider"
	"muster/internal/provider/all"
	"muster/internal/session"
)

func TestASandboxsRefusalIsToldFromAFilesText(t *testing.T) {
	const refusal = "touch: cannot touch '/etc/x': Read-only file system"
	for _, c := range []struct {
		command      string
		failed, want bool
	}{
		{"touch /etc/x", true, true},
		{"make install", true, true},
		{"touch /etc/x; echo done", false, true},
		{"cat notes > /etc/x", true, true},
		{"cat build.log", false, false},
		{"cat build.log missing 2>&1 | head", true, false},
		{"python3 show.py build.log", false, false},
		{`printf "` + refusal + `"; exit 1`, true, false},
	} {
		got := provider.SandboxRefusals(c.command, "before\n"+refusal+"\nafter\n", c.failed)
		if (len(got) == 1 && got[0] == refusal) != c.want {
			t.Errorf("%s: got %q", c.command, got)
		}
	}
}

func TestWhatAChildWasDenied(t *testing.T) {
	claudeResult := func(isError bool, text string) string {
		return fmt.Sprintf(`{"type":"user","message":{"content":[{"tool_use_id":"1","is_error":%v,"content":%q}]}}`, isError, text)
	}
	opencodeError := func(text string) string {
		return fmt.Sprintf(`{"type":"tool_use","part":{"type":"tool","tool":"read","state":{"status":"error","error":%q}}}`, text)
	}
	const (
		noTool   = "<tool_use_error>Error: No such tool available: Write. Write is not enabled in this context.</tool_use_error>"
		stash    = `{"type":"assistant","message":{"content":[{"id":"1","name":"Bash","input":{"command":"git stash"}}]}}` + "\n"
		readOnly = "fatal: Unable to create '.git/index.lock': Read-only file system"
	)
	for name, c := range map[string]struct {
		provider     session.Provider
		output, want string
	}{
		"a tool that the level lacks": {"claude", claudeResult(true, noTool), "Write"},
		"a file with those words":     {"claude", claudeResult(false, noTool), ""},
		"an error that quotes them":   {"claude", claudeResult(true, "String not found: "+noTool), ""},
		"a command in the sandbox":    {"claude", stash + claudeResult(true, readOnly), readOnly},
		"a file that tells of one":    {"claude", claudeResult(false, readOnly), ""},
		"a rule":                      {"opencode", opencodeError("The user has specified a rule which prevents you"), "read"},
		"a path with the word":        {"opencode", opencodeError("File not found: /repo/permissions.go"), ""},
	} {
		child := all.Providers().Get(c.provider).Child
		if got := strings.Join(readChildOutput(child, []byte(c.output)).Denied, "|"); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestARetryIsKnownUntilTheModelAnswers(t *testing.T) {
	for name, c := range map[session.Provider]struct{ retry, want, answer string }{
		"claude": {
			`{"type":"system","subtype":"api_retry","attempt":1,"max_retries":9,"retry_delay_ms":506,"error":"overloaded"}`,
			"retry 1/9: overloaded", `{"type":"assistant"}`,
		},
		"codex": {
			`{"type":"error","message":"Reconnecting... 2/5 (Rate limit reached)"}`,
			"retry 2/5: rate limit", `{"type":"item.completed"}`,
		},
		"pi": {
			`{"type":"auto_retry_start","attempt":2,"maxAttempts":3,"delayMs":4000,"errorMessage":"429: {}"}`,
			"retry 2/3 in 4s: rate limit", `{"type":"auto_retry_end"}`,
		},
	} {
		child := all.Providers().Get(name).Child
		during, after := readChildOutput(child, []byte(c.retry)), readChildOutput(child, []byte(c.retry+"\n"+c.answer))
		if during.Retry != c.want || after.Retry != "" {
			t.Errorf("%s: %q, and then %q", name, during.Retry, after.Retry)
		}
	}
}
