package hookrecv

import (
	"errors"

	"muster/internal/board"
	"muster/internal/homes"
	"muster/internal/proc"
	"muster/internal/tmux"
)

// Origin is the agent that an event came from.
type Origin struct {
	Provider board.Provider `json:"provider"`
	Process  board.Process  `json:"process"`
	Machine  board.Machine  `json:"machine,omitzero"`
	Shared   bool           `json:"shared,omitempty"`
	Socket   string         `json:"socket,omitempty"`
	Home     string         `json:"home,omitempty"`
}

func originOf(provider board.Provider, parent int) (Origin, error) {
	host, ok := proc.Host(provider, parent)
	if !ok {
		return Origin{}, errors.New("the agent had exited before its hook ran")
	}
	return Origin{
		Provider: provider, Process: host.Process, Shared: provider == board.Codex && proc.Serves(host),
		Machine: proc.Machine(), Socket: tmux.Enclosing().Socket, Home: homes.Of(provider),
	}, nil
}

// session returns the id of the session that an event of this origin belongs to.
func (o Origin) session(e board.Event) string {
	if o.Shared {
		return string(o.Provider) + "-" + e.Thread
	}
	return board.SessionID(o.Provider, o.Process)
}
