package setup

import (
	"path/filepath"

	"muster/detector"
	"muster/internal/board"
	"muster/internal/homes"
)

// claudeTimeout, in seconds, replaces a default of minutes, should a hook ever hang.
const claudeTimeout = 5

func claudeHooks() hookFile {
	return hookFile{
		provider: board.Claude, path: filepath.Join(homes.Of(board.Claude), "settings.json"),
		events: detector.ClaudeEvents(), timeout: claudeTimeout,
	}
}
