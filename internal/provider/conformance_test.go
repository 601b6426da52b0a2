package provider_test

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"muster/internal/provider"
	"muster/internal/provider/all"
	"muster/internal/session"
	"muster/test/stage"
)

const testdata = "../../testdata"

func eachProvider(t *testing.T, test func(*testing.T, *provider.Spec)) {
	for _, p := range all.Providers() {
		t.Run(string(p.Name), func(t *testing.T) { test(t, p) })
	}
}

// TestRecordings plays every file in testdata/recordings/NAME.
func TestRecordings(t *testing.T) {
	eachProvider(t, func(t *testing.T, p *provider.Spec) {
		for _, path := range stage.Recordings(t, testdata, p.Name) {
			t.Run(filepath.Base(path), func(t *testing.T) { replayFor(t, p.Name, path).Play(path) })
		}
	})
}

// Without hooks nothing says which agent asks for permission, or names a foreground subagent.
func TestClaudeRecordingsWithoutHooks(t *testing.T) {
	for _, name := range []string{
		"three-phases", "three-phases-old", "two-workflows", "two-panes", "failures", "stop-resume", "variants",
		"single-agent", "single-agent-old", "plain-subagents", "clear-compact", "enter-worktree", "sigkill", "ui-stop",
		"usage-limit", "own-approval-hook", "schema-never-met", "dialogs", "task-list", "todo-list",
		"left-arrow-idle", "left-arrow-midrun", "suspend",
		"team-in-process", "team-in-panes", "nested-subagents", "subagent-own-shell", "own-stop-hook",
	} {
		t.Run(name, func(t *testing.T) {
			path := testdata + "/recordings/claude/" + name + ".jsonl"
			r := replayFor(t, stage.Claude, path)
			r.Hook = func(*stage.Agent, stage.Line) {}
			r.Unhooked = true
			// With no hook to name a tmux server, muster asks the one that it runs in.
			t.Setenv("TMUX", r.Socket+",1,0")
			r.Play(path)
		})
	}
}

// TestOddInputEndsNoTurn follows each recording to the start of its first turn, and then sends what no agent should.
func TestOddInputEndsNoTurn(t *testing.T) {
	eachProvider(t, func(t *testing.T, p *provider.Spec) {
		turns := 0
		for _, path := range stage.Recordings(t, testdata, p.Name) {
			payloads := stage.Payloads(t, path)
			var record session.Record
			for _, payload := range payloads {
				if record.Turn != session.Working {
					fold(p, &record, payload)
				}
			}
			if record.Turn != session.Working {
				continue
			}
			turns++
			for _, odd := range oddInput(t, payloads) {
				fold(p, &record, []byte(odd))
				if record.Turn != session.Working || record.Ended {
					t.Fatalf("in %s, %.300q left the turn %s (ended: %t)", path, odd, record.Turn, record.Ended)
				}
			}
		}
		if turns == 0 {
			t.Fatal("no recording starts a turn")
		}
	})
}

// fold takes a payload that gives an error as the hook does: it changes nothing.
func fold(p *provider.Spec, record *session.Record, payload []byte) {
	events, err := p.Events(payload, session.Origin{})
	if err != nil {
		return
	}
	for _, e := range events {
		e.At = time.Now()
		p.Apply(record, e)
	}
}

// oddInput is rubbish, and each real payload cut short or with all its members of some other value.
func oddInput(t *testing.T, payloads []json.RawMessage) []string {
	odd := append(stage.Hostile(), "", "null", "7", `"text"`, "{}", "[]", "[null]", "[{}]", strings.Repeat("[", 20_000))
	for _, payload := range payloads {
		odd = append(odd, string(payload[:len(payload)/2]), string(payload[:len(payload)-1]))
		var members map[string]json.RawMessage
		if err := json.Unmarshal(payload, &members); err != nil {
			t.Fatal(err)
		}
		for _, value := range []string{"null", "7", `"unheard-of"`, "[]", "{}"} {
			for name := range members {
				members[name] = json.RawMessage(value)
			}
			changed, _ := json.Marshal(members)
			odd = append(odd, string(changed))
		}
	}
	return odd
}
