package homes

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"strconv"

	"muster/detector"
	"muster/internal/board"
	"muster/internal/disk"
	"muster/internal/lenient"
	"muster/internal/proc"
)

// maxClaudeSession is many times the size of any session file.
const maxClaudeSession = 64 << 10

// ClaudeSessionPath returns where the Claude process pid says how it is doing.
func ClaudeSessionPath(home string, pid int) string {
	return filepath.Join(home, "sessions", strconv.Itoa(pid)+".json")
}

// ClaudeSession reads a process's session file. One left by a killed process
// that had the same pid does not exist, as far as the caller can tell.
func ClaudeSession(home string, p board.Process) (detector.ClaudeSession, error) {
	path := ClaudeSessionPath(home, p.PID)
	data, err := disk.ReadFile(path, maxClaudeSession)
	if err != nil {
		return detector.ClaudeSession{}, err
	}
	file, err := lenient.Decode[detector.ClaudeSession](data)
	if err == nil && !file.Describes(p, proc.StartTime(p)) {
		return detector.ClaudeSession{}, fmt.Errorf("%s is another process's: %w", path, fs.ErrNotExist)
	}
	return file, err
}

// Of serves the files that have yet to move into their providers' packages.
func Of(provider board.Provider) string {
	switch provider {
	case board.Claude:
		return InHome("CLAUDE_CONFIG_DIR", ".claude").Dir()
	case board.Codex:
		return InHome("CODEX_HOME", ".codex").Dir()
	}
	return InConfig(string(provider)).Dir()
}
