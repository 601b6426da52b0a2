package setup

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"muster/internal/board"
	"muster/internal/confedit"
	"muster/internal/homes"
	"muster/internal/provider/claude"
)

// claudeTimeout, in seconds, replaces a default of minutes, should a hook ever hang.
const claudeTimeout = 5

func claudeHooks() hookFile {
	return hookFile{
		provider: board.Claude, path: filepath.Join(homes.Of(board.Claude), "settings.json"),
		events: claude.HookNames(), timeout: claudeTimeout,
	}
}

func (s Setup) claude(p *Plan, install bool) error {
	if install {
		return s.addHooks(p, claudeHooks(), nil)
	}
	return s.removeHooks(p, claudeHooks())
}

func (s Setup) inspectClaude() Hooks {
	f := claudeHooks()
	doc, err := confedit.ReadDocument(f.path, false)
	if err != nil {
		return Hooks{Fault: err}
	}
	h := inspectHooks(f.events, s.listHooks(f, doc))
	if doc.At("disableAllHooks").IsTrue() {
		h.Disabled = "disableAllHooks is true in " + f.path
	}
	return h
}

func claudeServers() serverList {
	dir := homes.Of(board.Claude)
	if os.Getenv("CLAUDE_CONFIG_DIR") == "" {
		dir = filepath.Dir(dir)
	}
	return serverList{
		// Every running Claude saves its own state in this file.
		files:     []confedit.JSONFile{{Path: filepath.Join(dir, ".claude.json"), Locked: true}},
		places:    [][]string{{"mcpServers"}},
		reference: regexp.MustCompile(`\$\{([^}]+)\}`),
		entry: func(binary json.RawMessage) json.RawMessage {
			return fmt.Appendf(nil, `{"type":"stdio","command":%s,"args":["mcp"]}`, binary)
		},
	}
}
