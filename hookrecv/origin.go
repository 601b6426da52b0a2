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
	Shared   bool           `json:"shared,omitempty"`
	Socket   string         `json:"socket,omitempty"`
	Home     string         `json:"home,omitempty"`
}

func originOf(provider board.Provider, parent int) (Origin, error) {
	host, ok := hostOf(provider, parent)
	if !ok {
		return Origin{}, errors.New("the agent had exited before its hook ran")
	}
	return Origin{
		Provider: provider, Process: host.Process, Shared: provider == board.Codex && proc.Serves(host),
		Socket: tmux.Enclosing().Socket, Home: homes.Of(provider),
	}, nil
}

// session returns the id of the session that an event of this origin belongs to.
func (o Origin) session(e board.Event) string {
	if o.Shared {
		return string(o.Provider) + "-" + e.Thread
	}
	return board.SessionID(o.Provider, o.Process)
}

// hostOf finds the agent above a hook: the nearest process that goes by the
// agent's name or runs JavaScript, and failing that the nearest that is no
// shell. CLAUDE_PID alone will not do, since an old Claude started by a new
// one inherits it.
func hostOf(provider board.Provider, pid int) (proc.Info, bool) {
	shells := []string{"sh", "bash", "dash", "zsh", "fish", "ksh", "env"}
	var fallback proc.Info
	for info := range proc.Lineage(pid) {
		if info.Provider() == provider || info.Name == "node" || info.Name == "bun" || provider == board.Claude && os.Getenv("CLAUDE_PID") == strconv.Itoa(info.PID) {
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
