package stage

import (
	"muster/internal/provider/claude"
	"muster/internal/provider/codex"
	"muster/internal/provider/opencode"
)

// The providers' names, so that a test need not import their packages.
const (
	Claude   = claude.Name
	Codex    = codex.Name
	OpenCode = opencode.Name
)
