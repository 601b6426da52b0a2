package pi

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"muster/internal/join"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/store"
)

const (
	prompt   = `{"type":"before_agent_start","messageType":"user","prompt":"Go"},{"type":"agent_start"}`
	answer   = `{"type":"message_end","message":{"role":"assistant","content":"Went.","stopReason":"stop"}}`
	apiError = `{"type":"message_end","message":{"role":"assistant","stopReason":"error",` +
		`"errorMessage":"429 {\"error\":{\"message\":\"slow down\"}}"}}`
	settle    = `{"type":"agent_settled","aborted":false}`
	escape    = `{"type":"agent_settled","aborted":true}`
	wholeTurn = prompt + "," + answer + "," + settle
	compact   = `{"type":"session_before_compact"}`
	screen    = `{"type":"ui_prompt_start","kind":"custom"}`
	choice    = `{"type":"ui_prompt_start","kind":"select","title":"Which?"}`
	childRuns = `{"type":"tool_execution_update","toolName":"subagent","toolCallId":"c|1",` +
		`"partialResult":{"details":{"mode":"single","runId":"r","results":[{"agent":"scout"}]}}}`
	childStarts = `{"bus":"subagent:async-started","id":"r","mode":"single","agent":"scout","asyncDir":"DIR"}`
)

func toolStart(name string) string {
	return fmt.Sprintf(`{"type":"tool_execution_start","toolCallId":"c|1","toolName":%q,"args":{"path":"a"}}`, name)
}

func childEnds(result string) string {
	return `{"type":"tool_execution_end","toolName":"subagent","toolCallId":"c|1",` +
		`"result":{"details":{"runId":"r","results":[` + result + `]}}}`
}

func folded(t *testing.T, events ...string) *session.Record {
	t.Helper()
	all, err := Provider{}.Events([]byte("["+strings.Join(events, ",")+"]"), session.Origin{})
	if err != nil {
		t.Fatal(err)
	}
	var r session.Record
	for i, e := range all {
		e.At = time.Unix(int64(i+1), 0)
		Provider{}.Fold(&r, e)
	}
	return &r
}

func TestWhatEventsComeTo(t *testing.T) {
	detaches := childEnds(`{"agent":"scout","detached":true}`)
	for _, c := range []struct {
		name   string
		events []string
		want   string
	}{
		{"input that an extension handles", []string{`{"type":"input","text":"ping"}`}, "idle||"},
		{"a template keeps its typed name", []string{`{"type":"input","text":"/review"}`, prompt}, "working|/review|"},
		{"an extension's prompt is no title", []string{`{"type":"input","text":"x","source":"extension"}`, prompt}, "working||"},
		{"an error that may be retried", []string{prompt, apiError}, "working|Go|429 slow down"},
		{"an error that is not", []string{prompt, apiError, settle}, "failed|Go|429 slow down"},
		{"Esc after an error", []string{prompt, apiError, escape}, "idle|Go|429 slow down"},
		{"a failed compaction", []string{wholeTurn, compact, `{"type":"session_compact_failed"}`}, "done|Go|Went."},
		{"a compaction within a turn", []string{prompt, answer, compact, `{"type":"session_compact"}`, settle}, "done|Go|Went."},
		{"a step's launch at rest", []string{wholeTurn, toolStart("subagent_launch"), `{"type":"tool_execution_end"}`}, "done|Go|Went."},
		{"a dialog at rest", []string{wholeTurn, choice}, "done|Go|Went.|waiting: Which?"},
		{"its answer", []string{wholeTurn, choice, `{"type":"ui_prompt_end"}`}, "done|Go|Went."},
		{"a dialog that outlasts the turn", []string{prompt, answer, choice, settle}, "done|Go|Went.|waiting: Which?"},
		{"a dialog that Esc takes with the turn", []string{prompt, answer, choice, escape}, "idle|Go|Went."},
		{"a screen that the user opens", []string{prompt, toolStart("subagent"), screen}, "working|Go|subagent a"},
		{"a question drawn as a screen", []string{prompt, toolStart("ask_user"), screen}, "working|Go|ask_user a|waiting: ask_user a"},
		{"a child cut off by Esc", []string{prompt, childRuns, childEnds("")}, "working|Go||scout stopped"},
		{"a child that fails", []string{prompt, childRuns, childEnds(`{"agent":"scout","exitCode":1}`)}, "working|Go||scout failed"},
		{"a child that detaches", []string{prompt, childRuns, detaches, settle}, "done|Go||scout working"},
		{"and ends", []string{
			prompt, detaches, `{"bus":"subagent:foreground-complete","id":"r:0","runId":"r","state":"complete"}`,
		}, "working|Go||scout done"},
		{"a workflow's step", []string{prompt, `{"bus":"subagent:async-started","id":"r","parentWorkflowRunId":"w"}`}, "working|Go|"},
	} {
		r := folded(t, c.events...)
		got := []string{string(r.Turn), r.Title, r.Preview}
		for _, request := range r.Requests {
			got = append(got, fmt.Sprint(request.State, ": ", request.Text))
		}
		for _, s := range r.Subagents {
			got = append(got, fmt.Sprint(s.Label, " ", s.State))
		}
		if got := strings.Join(got, "|"); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestABackgroundChildEndsWithItsFileOrItsProcess(t *testing.T) {
	const exits = `{"bus":"subagent:process-terminal","runId":"r","state":"observed"}`
	for _, c := range []struct {
		file, event string
		age         time.Duration
		want        session.State
	}{
		{`{"state":"running"}`, "{}", time.Minute, ""},
		{`{"state":"comp`, "{}", time.Minute, ""},
		{`{"state":"failed"}`, "{}", time.Minute, session.Failed},
		{`{"state":"running"}`, exits, time.Minute, session.Stopped},
		{`{"state":"complete"}`, exits, time.Minute, session.Done},
		{`{"state":"complete"}`, exits, 0, ""},
	} {
		dir := t.TempDir()
		write(t, subagentStatusPath(dir), c.file)
		if err := os.Chtimes(subagentStatusPath(dir), time.Time{}, time.Now().Add(-c.age)); err != nil {
			t.Fatal(err)
		}
		o := join.Observed{Record: folded(t, prompt, strings.Replace(childStarts, "DIR", dir, 1), c.event), Alive: true}
		f := Provider{}.NewFollower(store.Store{Root: t.TempDir()})
		f.Refresh(o)
		f.Describe(&o)
		if got := o.Activity["r"].End; got != c.want {
			t.Errorf("%s after %s: got %q, want %q", c.file, c.event, got, c.want)
		}
	}
}

func TestUsageIsTheWholeTranscripts(t *testing.T) {
	const (
		usage   = `"usage":{"input":1000,"output":50,"cacheRead":200,"cacheWrite":0,"cost":{"total":0.25}}`
		request = `{"type":"message","message":{"role":"assistant",` + usage + "}}\n"
		others  = `{"type":"compaction",` + usage + "}\n" + `{"type":"message","message":{"role":"toolResult",` + usage + "}}\n"
	)
	s := store.Store{Root: t.TempDir()}
	path := filepath.Join(t.TempDir(), "session.jsonl")
	var counter provider.Meter
	// The first is longer than one pass, and the second takes its place.
	for _, requests := range []int{20_000, 3} {
		write(t, path, others+strings.Repeat(request, requests))
		want := session.Usage{Tokens: 1250 * (requests + 1), CostUSD: 0.25 * float64(requests+1)}
		for _, c := range []*provider.Meter{&counter, {}} {
			for behind := true; behind; {
				behind = c.Count(s, path, countLine)
			}
			if c.Usage != want {
				t.Errorf("got %v, want %v", c.Usage, want)
			}
		}
	}
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}
