package script

import "time"

// Codex and opencode 2 connect MCP servers in the background, so a call can
// come before its tool exists. The step is then sent again, for a while.
const (
	missPause = 500 * time.Millisecond
	maxMisses = 30
)

// A turn is a request, reduced to what the dialects have in common.
type turn struct {
	Request
	tools  toolset
	plain  string // if set, the answer to a request that is not a script's business
	misses int    // of the step that is due
}

// prompt starts the turn afresh.
func (t *turn) prompt(text string) { t.Prompt, t.Results, t.misses = text, nil, 0 }

// result completes a step, unless it missed its tool and has tries left.
func (t *turn) result(text string, missed bool) {
	if missed && t.misses < maxMisses {
		t.misses++
		return
	}
	t.Results, t.misses = append(t.Results, text), 0
}
