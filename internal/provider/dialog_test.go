package provider_test

import (
	"testing"

	"muster/internal/provider/all"
	"muster/internal/provider/gemini"
	"muster/internal/session"
	"muster/test/stage"
)

// The recordings have the real dialogs. These are the screens that only look like one, and the dialogs that need an account.
func TestWhatCountsAsADialog(t *testing.T) {
	const plan = "Implement this plan?\n› 1. Yes, implement this plan\n  2. No\nenter select"
	const loop = "│ ? A potential loop was detected │\n│ ● 1. Keep loop detection enabled │\n"
	for name, c := range map[string]struct {
		provider     session.Provider
		screen, asks string
	}{
		"beside a list of tasks": {
			stage.Codex, "tasks │ Implement this plan?\n  │ › 1. Yes, implement this plan", "Implement this plan?",
		},
		"quoted in an answer":       {stage.Codex, plan + "\n› Ask Codex to do anything\n? for shortcuts", ""},
		"a menu of the user's":      {stage.Codex, "Select a model\n› 1. gpt\n  2. other\nenter select", ""},
		"a sign-in":                 {stage.Codex, "Welcome\n> 1. Sign in with ChatGPT\n  2. Sign in another way", "Sign in"},
		"a dialog that has gone":    {gemini.Name, loop + "*   Type your message or @path/to/file", ""},
		"one of an unknown kind":    {gemini.Name, "│ Go on? │\n│ ● 1. Yes │\n│   2. No │", "A dialog waits in its pane"},
		"a permission, with a hook": {gemini.Name, "│ ● 1. Allow once │\n│   2. No │", ""},
		"a list of conversations":   {stage.Claude, "❯ Fix the build\n  Add the export", ""},
	} {
		if asks, _ := all.Providers().Get(c.provider).Dialogs.Read(c.screen); asks != c.asks {
			t.Errorf("%s: got %q, want %q", name, asks, c.asks)
		}
	}
}
