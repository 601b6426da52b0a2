package tmux

import (
	"errors"
	"os"
	"slices"

	"muster/internal/board"
)

// ErrGone is the error for a pane that has closed, or whose server has.
var ErrGone = errors.New("its pane has gone")

// Asker says whose terminal a jump should move.
type Asker struct {
	// Client names it outright.
	Client string
	// Pane is where the request was made, for when no client is named.
	Pane board.Pane
}

// Here returns the asker for a key pressed in this process's own pane.
func Here(client string) Asker {
	return Asker{Client: client, Pane: board.Pane{Server: Enclosing(), ID: os.Getenv("TMUX_PANE")}}
}

// Focus shows target in the asker's terminal, and switches no other.
func Focus(target board.Pane, asker Asker) error {
	t := Tmux{target.Server.Socket}
	panes, err := t.Panes()
	if err != nil && !errors.Is(err, ErrNoServer) {
		return err
	}
	panes = slices.DeleteFunc(panes, func(p Pane) bool { return p.Pane != target })
	if len(panes) == 0 {
		return ErrGone
	}
	clients, err := t.Clients()
	if err != nil {
		return err
	}
	client, attached := asker.among(clients, target.Server)
	var commands []command
	i := slices.IndexFunc(panes, func(p Pane) bool { return p.Session == client.Session })
	pane := panes[max(i, 0)]
	if i < 0 && attached {
		commands = append(commands, command{"switch-client", "-c", client.Name, "-t", pane.Session})
	}
	_, err = t.run(append(commands,
		command{"select-window", "-t", pane.Session + ":" + pane.Window},
		command{"select-pane", "-t", pane.ID})...)
	return err
}

// among picks the named client, else the last used of those that look at the
// asker's pane, else the last used of all.
func (a Asker) among(clients []Client, server board.Server) (Client, bool) {
	if len(clients) == 0 {
		return Client{}, false
	}
	i := slices.IndexFunc(clients, func(c Client) bool { return c.Name == a.Client })
	if i < 0 && a.Pane.Server.PID == server.PID {
		i = slices.IndexFunc(clients, func(c Client) bool { return c.Pane == a.Pane.ID })
	}
	return clients[max(i, 0)], true
}
