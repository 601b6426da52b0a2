package hookrecv

import (
	"errors"
	"os"
	"slices"
	"strconv"

	"muster/internal/board"
	"muster/internal/homes"
	"muster/internal/proc"
	"muster/internal/tmux"
)

// Origin is the agent that an event came from.
type Origin struct {
	Provider board.Provider `json:"provider"`
	Process  board.Process  `json:"process"`
	Socket   string         `json:"socket,omitempty"`
	Home     string         `json:"home,omitempty"`
}

func originOf(provider board.Provider, parent int) (Origin, error) {
	host, ok := hostOf(provider, parent)
	if !ok {
		return Origin{}, errors.New("the agent had exited before its hook ran")
	}
	return Origin{Provider: provider, Process: host.Process, Socket: tmux.Enclosing().Socket, Home: homes.Of(provider)}, nil
}

// hostOf finds the agent above a hook: the nearest process that goes by the
// agent's name or runs JavaScript, and failing that the nearest that is no
// shell. CLAUDE_PID alone will not do, since an old Claude started by a new
// one inherits it.
func hostOf(provider board.Provider, pid int) (proc.Info, bool) {
	agents := []string{string(provider), "." + string(provider), string(provider) + ".exe", "node", "bun"}
	shells := []string{"sh", "bash", "dash", "zsh", "fish", "ksh", "env"}
	var fallback proc.Info
	for info := range proc.Lineage(pid) {
		if slices.Contains(agents, info.Name) || provider == board.Claude && os.Getenv("CLAUDE_PID") == strconv.Itoa(info.PID) {
			return info, true
		}
		if fallback.PID == 0 && info.PID != 1 && !slices.Contains(shells, info.Name) {
			fallback = info
			if provider != board.Claude {
				break
			}
		}
	}
	return fallback, fallback.PID != 0
}
