package tmux

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"

	"muster/internal/board"
)

// ErrGone is the error for a pane that has closed, or whose server has.
var ErrGone = errors.New("its pane has gone")

// Asker says whose terminal a jump should move.
type Asker struct {
	// Client names it outright.
	Client string
	// Pane is where the request was made, for when no client is named.
	Pane    board.Pane
	session string
}

// Here returns the asker for a key pressed in this process's own pane.
func Here(client string) Asker {
	env := os.Getenv("TMUX")
	sessionNumber := env[strings.LastIndexByte(env, ',')+1:]
	return Asker{
		Client:  client,
		Pane:    board.Pane{Server: Enclosing(), ID: os.Getenv("TMUX_PANE")},
		session: "$" + sessionNumber,
	}
}

// Tmux returns the asker's server.
func (a Asker) Tmux() Tmux { return Tmux{a.Pane.Server.Socket} }

// Find returns the asker's client.
func (a Asker) Find() (Client, error) {
	clients, err := a.Tmux().Clients()
	if err != nil {
		return Client{}, err
	}
	client, attached := a.pickClient(clients)
	switch {
	case !attached:
		return client, errors.New("no terminal is attached to tmux")
	case a.Client != "" && client.Name != a.Client:
		return client, fmt.Errorf("tmux has no client %q", a.Client)
	}
	return client, nil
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
	client, attached := asker.pickClient(clients)
	var commands []command
	// Several sessions can show the pane. The client stays in its own if that is one of them.
	pane, inOwnSession := first(panes, func(p Pane) bool { return p.Session == client.Session })
	if !inOwnSession {
		pane = panes[0]
		if attached {
			commands = append(commands, command{"switch-client", "-c", client.Name, "-t", pane.Session})
		}
	}
	commands = append(commands,
		command{"select-window", "-t", pane.Session + ":" + pane.Window},
		command{"select-pane", "-t", pane.ID})
	_, err = t.run(commands...)
	return err
}

// pickClient picks the named client, else the last used of those that look at the
// asker's pane, else of those in its session, else of all.
func (a Asker) pickClient(clients []Client) (Client, bool) {
	sameServer := func(c Client) bool { return c.Server.PID == a.Pane.Server.PID }
	preferences := []func(Client) bool{
		func(c Client) bool { return c.Name == a.Client },
		func(c Client) bool { return sameServer(c) && c.Pane == a.Pane.ID },
		func(c Client) bool { return sameServer(c) && c.Session == a.session },
		func(Client) bool { return true },
	}
	for _, preferred := range preferences {
		if client, found := first(clients, preferred); found {
			return client, true
		}
	}
	return Client{}, false
}

// Zoom makes the asker's pane fill its window until restore is called, if it is the active one and shares the window.
// Outside tmux, or where tmux does not answer, it does nothing.
func (a Asker) Zoom() (restore func()) {
	const canZoom = "#{&&:#{pane_active},#{&&:#{==:#{window_zoomed_flag},0},#{!=:#{window_panes},1}}}"
	if a.Pane.Server.Socket == "" || a.Pane.ID == "" {
		return func() {}
	}
	toggleIf := func(condition string) command {
		return command{"if-shell", "-F", "-t", a.Pane.ID, condition, "resize-pane -Z -t " + a.Pane.ID}
	}
	could, _ := a.Tmux().run(command{"display-message", "-p", "-t", a.Pane.ID, canZoom}, toggleIf(canZoom))
	if could != "1" {
		return func() {}
	}
	// The user may have ended the zoom, or zoomed another pane.
	return func() { _, _ = a.Tmux().run(toggleIf("#{&&:#{pane_active},#{window_zoomed_flag}}")) }
}

// OpenWindow runs a program in a new window of the asker's session. With more
// than one word, tmux runs it without a shell.
func OpenWindow(asker Asker, env Environment, name string, argv ...string) error {
	if asker.Pane.Server.Socket == "" {
		return errors.New("muster is not running in tmux")
	}
	open := command{"new-window", "-n", literal(name)}
	if client, err := asker.Find(); err == nil {
		open = append(open, "-t", client.Session+":")
	}
	_, err := asker.Tmux().run(slices.Concat(open, command{"--"}, env.wrap(argv...)))
	return err
}

// Popup runs a program in a popup on a client, until it exits.
func (t Tmux) Popup(ctx context.Context, client Client, env Environment, argv ...string) error {
	const widest, margin = 150, 4
	width := min(client.width-margin, widest)
	_, err := t.runUntil(ctx, command{
		"display-popup", "-E", "-c", client.Name, "-w", strconv.Itoa(width), "-h", "85%",
		"exec " + shellquote.Join(env.wrap(argv...)...),
	})
	return err
}
