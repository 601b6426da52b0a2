package provider_test

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"muster/internal/provider"
	"muster/internal/provider/all"
	"muster/internal/session"
)

func TestARunsUsageIsItsOwn(t *testing.T) {
	const (
		fresh    = `{"type":"result","total_cost_usd":0.5,"usage":{"input_tokens":70},"modelUsage":{"a":{"inputTokens":70}}}`
		twoKinds = `{"type":"result","total_cost_usd":3,"usage":{"input_tokens":5},` +
			`"modelUsage":{"a":{"inputTokens":100,"outputTokens":5},"b":{"cacheReadInputTokens":20,"cacheCreationInputTokens":1}}}`
		response = `{"type":"assistant","message":{"id":"1","usage":{"input_tokens":10}}}` + "\n"
		subagent = `{"type":"assistant","parent_tool_use_id":"x","message":{"id":"2","usage":{"input_tokens":7}}}` + "\n"
		turn     = `{"type":"turn.completed","usage":{"input_tokens":120,"cached_input_tokens":90,"output_tokens":5}}`
		step     = `{"type":"step_finish","part":{"cost":0.1,"tokens":{"input":3,"cache":{"read":4}}}}` + "\n"
		answer   = `{"type":"message_end","message":{"role":"assistant","usage":{"input":3,"cacheRead":4,"cost":{"total":0.25}}}}` + "\n"
		summary  = `{"type":"compaction_end","result":{"usage":{"input":5}}}`
	)
	earlier := session.Usage{Tokens: 100, CostUSD: 1}
	for name, c := range map[string]struct {
		provider      session.Provider
		output        string
		earlier, want session.Usage
	}{
		"a total, stated twice":    {"claude", twoKinds + "\n" + twoKinds, earlier, session.Usage{Tokens: 26, CostUSD: 2}},
		"a total that starts over": {"claude", fresh, earlier, session.Usage{Tokens: 70, CostUSD: 0.5}},
		"killed before a total":    {"claude", response + subagent + response, earlier, session.Usage{Tokens: 17}},
		"a thread's tokens":        {"codex", turn, session.Usage{Tokens: 100}, session.Usage{Tokens: 25}},
		"steps":                    {"opencode", strings.Repeat(step, 3), earlier, session.Usage{Tokens: 21, CostUSD: 0.3}},
		"answers and a summary":    {"pi", answer + answer + summary, earlier, session.Usage{Tokens: 19, CostUSD: 0.5}},
	} {
		if got := usageOf(c.provider, []byte(c.output), c.earlier).Usage; got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func usageOf(name session.Provider, output []byte, earlier session.Usage) provider.Spending {
	child := all.Providers().Get(name).Child
	progress := provider.Output{Spending: provider.Spending{Earlier: earlier}}
	for line := range bytes.Lines(output) {
		child.ReadOutput(&progress, line)
	}
	return progress.Spending
}

// opencode shows a tool call only when it ends, so its words alone never mean that it has finished.
func TestAChildRestsOnlyAtTheEndOfItsOutput(t *testing.T) {
	for name, recording := range map[session.Provider]string{
		"claude": "claude-exec-denied", "codex": "codex-exec-tool", "opencode": "opencode-v2-exec-tool",
		"pi": "pi-exec-workflow",
	} {
		output, err := os.ReadFile(headlessRecordings + recording + ".ndjson")
		if err != nil {
			t.Fatal(err)
		}
		child := all.Providers().Get(name).Child
		var progress provider.Output
		for line := range bytes.Lines(output) {
			if progress.Resting {
				t.Errorf("%s rests before %s", recording, line)
			}
			child.ReadOutput(&progress, line)
		}
		if !progress.Resting {
			t.Errorf("%s never rests", recording)
		}
	}
}
