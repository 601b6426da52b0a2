package provider_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"muster/internal/board"
	"muster/internal/detail"
	"muster/internal/provider"
	"muster/internal/provider/all"
	"muster/internal/session"
	"muster/internal/transcript"
	"muster/test/stage"
)

// told lists, for a recording, what the detail of some row must say at one of its truth lines.
// The words are those of the recording's script.
func told() map[string][]string {
	return map[string][]string{
		"claude/failures": {
			"broken failed|Check the broken module.|Read main.go done||API Error: 400 mock: bad request",
			"|Three of four passed.||failed: broken API Error: 400 mock: bad request", "|attempts: stopped done",
			"Error: boom from script\n    at <anonymous>",
		},
		"claude/three-phases": {
			"|Report: 2 findings, none severe.||log: plan ready", "planner done|Draft a review plan for this repository.|",
		},
		"claude/schema-never-met": {
			"{\n  \"ok\": true\n}", "prose failed|Give the prose verdict.||It looks fine to me.||note:", "retry cap (5)",
		},
		"claude/agent-permission": {"|request: alpha Bash touch alpha && sleep 6\n", "|request: beta Bash touch beta\n"},
		"claude/dialogs": {
			"3. Test with 10,000 invoices.", "{SQLite ", "|request:   deploy: Which region should get the release?  [] partial",
		},
		"claude/task-list":        {"|todo: Write the CSV writer done|todo: Wire the command working"},
		"claude/todo-list":        {"|todo: Write the CSV writer done|todo: Wire the command done|todo: Test the export done"},
		"claude/nested-subagents": {"Find callers done|Find every caller of main", "|request: Find callers Bash touch callers.txt"},
		"claude/team-in-process":  {"tester done|Write the payment tests.|Bash touch pay_test.go done|Tests written.|"},
		"claude/team-in-panes":    {"tester done|Write the payment tests.|Bash touch pay_test.go done|Tests written.|"},
		"claude/clear-compact":    {"convert:b done|Convert package b.|Read main.go done|Converted b.|"},
		"claude/sigkill":          {"note: the run left no record"},

		"pi/pi-workflow-async":        {"Review done|||finished|", "Plan the work|read README.md done|Child result.|"},
		"pi/pi-workflow-foreground":   {"Review done|||finished|", "Plan the work|read README.md done|Child result.|"},
		"pi/pi-workflow-failures":     {"|failed: Check the docs 400: "},
		"pi/pi-workflow-owner-killed": {"Review done|||finished|", "Review the tests|read README.md done|Child result.|"},

		"codex/codex-tool":              {"done|[[tool]] Say hello|Bash echo hello done|All done.|"},
		"codex/codex-permission-denied": {"|request:  Bash touch approved.txt; sleep 4\n", "sleep 4 failed|"},
		"codex/codex-question":          {"Which colour? false [{Red Warm} {Blue Cool}]"},
		"codex/codex-subagents": {
			"|[[kida]] Review the API|Bash echo child done|Child A result.|", "Check the docs|||mock failure",
		},

		"pi/pi-permission": {"|request:  bash touch approved.txt; sleep 4", "sleep 4 done|All done.|", "sleep 4 failed|All done.|"},
		"pi/pi-api-error":  {"failed|[[err400]] Fail|||400: mock failure", "done|[[flaky]] Fail twice||All done.|\n"},
		"pi/pi-subagents": {
			"[[gatea]] Look around|read README.md done|Child result.|", "[[gateb]] Look around|read README.md done|Child result.|",
		},

		"gemini/gemini-api-error":  {"failed|[[err400]] Fail|||API Error: mock failure", "done|[[plain]] Try again||All done.|\n"},
		"gemini/gemini-permission": {"|request:  Shell touch approved.txt; sleep 4  []\n", "sleep 4 done|All done.|", "sleep 4 failed|"},
		"gemini/gemini-question":   {"Which colour? false [{Red r} {Blue b}]"},
		"gemini/gemini-subagents": {
			"done|[[gatea]] Review the API|read_file README.md done|Child result.|", "Check the docs|||ApiError: mock failure",
		},

		"opencode/opencode-tool": {"done|[[tool]] Say hello|bash echo hello done|All done.|"},
		"opencode/opencode-subagents": {
			"|[[kida]] Review the API|bash echo child done|Child A result.|", "the docs|||mock failure",
		},
		"opencode/opencode-subagent-permission":    {"|request: Needs approval bash touch approved.txt; sleep 4 "},
		"opencode/opencode-question":               {"Which colour? false [{Red Warm} {Blue Cool}]"},
		"opencode/opencode-v2-tool":                {"echo hello done|All done.|"},
		"opencode/opencode-v2-permission-approved": {"|request:  shell touch approved.txt; sleep 4 "},
		"opencode/opencode-v2-question":            {"Which colour? false [{Red Warm} {Blue Cool}]"},
	}
}

func accountLine(a board.Account) string {
	var calls []string
	for _, call := range a.Calls {
		calls = append(calls, fmt.Sprint(call.Tool, " ", call.Input, " ", call.State))
	}
	return strings.Join([]string{a.Prompt, strings.Join(calls, ", "), a.Result, a.Error}, "|")
}

func detailLine(d board.Detail) string {
	parts := []string{d.Title + " " + string(d.State), accountLine(d.Account)}
	for _, todo := range d.Todos {
		parts = append(parts, fmt.Sprint("todo: ", todo.Text, " ", todo.State))
	}
	for _, r := range d.Requests {
		partial := map[bool]string{true: " partial"}[r.Partial]
		parts = append(parts, fmt.Sprintf("request: %s %s %s %s %v%s", r.Agent, r.Tool, r.Text, r.Plan, r.Questions, partial))
	}
	for _, failure := range d.Failures {
		parts = append(parts, "failed: "+failure.Label+" "+failure.Error)
	}
	for _, line := range d.Logs {
		parts = append(parts, "log: "+line)
	}
	if len(d.Attempts) > 0 {
		parts = append(parts, fmt.Sprint("attempts: ", d.Attempts[0].State, " ", d.Attempts[1].State))
	}
	for _, note := range d.Notes {
		parts = append(parts, "note: "+note)
	}
	return strings.Join(parts, "|")
}

func TestDetailOfRecordings(t *testing.T) {
	for name, wanted := range told() {
		t.Run(name, func(t *testing.T) {
			path := testdata + "/recordings/" + name + ".jsonl"
			r := replayFor(t, session.Provider(filepath.Dir(name)), path)
			var seen strings.Builder
			r.AtTruth = func(stage.Line) {
				for s := range r.Board().Subjects() {
					fmt.Fprintln(&seen, detailLine(detail.Reader{Store: r.Store, Providers: all.Providers()}.Read(s)))
				}
			}
			r.Play(path)
			for _, want := range wanted {
				if !strings.Contains(seen.String(), want) {
					t.Errorf("no detail says %q in\n%s", want, seen.String())
				}
			}
		})
	}
}

func TestEveryProviderTellsItsDetail(t *testing.T) {
	eachProvider(t, func(t *testing.T, p *provider.Spec) {
		transcribes := p.Transcript != nil
		reports := p.Report != nil
		takesTasks := p.Child != nil
		tellsOfTasks := p.OutputFormat != nil
		if transcribes == reports || takesTasks != tellsOfTasks {
			t.Error("a provider is a Transcriber or a Reporter, and a Child is an OutputTranscriber too")
		}
	})
}

func TestCallsInRecordedOutput(t *testing.T) {
	for name, want := range map[string]string{
		"claude-exec-denied":          " failed|",
		"claude-exec-400":             "|API Error: 400",
		"codex-exec-tool":             "|Bash echo hello done|All done.|",
		"codex-exec-api-error":        "|||mock failure",
		"pi-exec-tool":                "|bash echo hello done|All done.|",
		"pi-exec-api-error":           "|||400: mock failure",
		"opencode-exec-tool":          "|bash echo hello done|All done.|",
		"opencode-exec-api-error":     "|||mock failure",
		"opencode-v2-exec-tool":       "|shell echo hello done|All done.|",
		"opencode-v2-exec-permission": "sleep 4 failed|",
	} {
		agent, _, _ := strings.Cut(name, "-")
		outputFormat := all.Providers().Get(session.Provider(agent)).OutputFormat
		source := transcript.Source{Format: outputFormat(), Paths: []string{testdata + "/headless/" + name + ".ndjson"}}
		if got := accountLine(transcript.Read(source, transcript.Question{Task: true}).Account); !strings.Contains(got, want) {
			t.Errorf("%s: %q lacks %q", name, got, want)
		}
	}
}
