// Package claude is all that muster knows of Claude Code, apart from the files of
// its workflow runs, which are the detector's and the indexer's.
//
// A session is a process. Its hooks are read in events.go and folded in fold.go.
// follower.go adds what its session file and transcripts say, and discovery.go
// finds the sessions that have no hooks.
package claude

import (
	"os"
	"strconv"
	"strings"

	"muster/internal/homes"
	"muster/internal/proc"
	"muster/internal/provider"
	"muster/internal/session"
)

// Name is Claude Code's command.
const Name session.Provider = "claude"

// Provider is Claude Code.
type Provider struct{}

// Name implements provider.Provider.
func (Provider) Name() session.Provider { return Name }

// ModelPrefix implements provider.ModelPrefixer.
func (Provider) ModelPrefix() string { return "claude-" }

// Home implements provider.Provider.
func (Provider) Home() homes.Home { return homes.InHome("CLAUDE_CONFIG_DIR", ".claude") }

// FindHost takes the nearest process that is no shell, unless it is a wrapper with Claude above it.
// CLAUDE_PID alone will not do: an old Claude started by a new one inherits it.
func (p Provider) FindHost(pid int) (proc.Info, bool) {
	var nearest proc.Info
	for process := range proc.Lineage(pid) {
		if provider.Named(p, process) || os.Getenv("CLAUDE_PID") == strconv.Itoa(process.PID) {
			return process, true
		}
		if nearest.PID != 0 || !provider.CanHost(process) {
			continue
		}
		nearest = process
		if namedForRuntimeOrVersion(process) {
			break
		}
	}
	return nearest, nearest.PID != 0
}

func namedForRuntimeOrVersion(process proc.Info) bool {
	return process.Name == "node" || process.Name == "bun" || strings.Trim(process.Name, "0123456789.") == ""
}
