package tmux

import (
	"strconv"

	"github.com/kballard/go-shellquote"

	"muster/internal/board"
	"muster/internal/text"
)

// moveHooks are those after which a Seat may be out of date.
func moveHooks() hookSet {
	return hookSet{slot: 7310, hooks: []string{
		"window-pane-changed", "session-window-changed", "client-session-changed", "client-detached",
		"window-renamed", "session-renamed", "window-linked", "window-unlinked", "window-layout-changed",
	}}
}

// AwaitMove makes tmux write something new to a file when the user next moves, or a window changes.
// The hooks then remove themselves, so a dashboard that was killed leaves nothing behind.
func (t Tmux) AwaitMove(asker Asker, file string) error {
	hooks := moveHooks()
	var commands []command
	if t == asker.Tmux() && asker.Client == "" && asker.Pane.ID != "" {
		// This fails, and ends the call, if the dashboard's pane has just been closed.
		commands = append(commands, command{"has-session", "-t", asker.Pane.ID})
	}
	write := command{"run-shell", "-b", literal(silenced("(umask 077; echo $$ >" + shellquote.Join(file) + ")"))}
	once := commandLine(append(hooks.unset(), write))
	for _, hook := range hooks.hooks {
		action := once
		if hook == "window-renamed" {
			// tmux renames a window for every program that starts in it, which is no move.
			action = commandLine([]command{{"if-shell", "-F", "#{?automatic-rename,,1}", once}})
		}
		commands = append(commands, command{"set-hook", "-g", hooks.name(hook), action})
	}
	_, err := t.run(commands...)
	return err
}

// StopAwaitingMoves takes back AwaitMove.
func (t Tmux) StopAwaitingMoves() error {
	_, err := t.run(moveHooks().unset()...)
	return err
}

// seatedPane is a pane as one session lists it.
type seatedPane struct {
	board.Pane
	session, sessionName string
	window, windowName   string
	index                int
	// automatic means that tmux names the window, and last that the pane was its active one before the present one.
	automatic, last bool
}

// Seats returns where each pane is. Only the asker's own server has a pane that the user is in.
func (t Tmux) Seats(asker Asker) (map[board.Pane]board.Seat, error) {
	panes, err := list(t, command{"list-panes", "-a"}, func(p *seatedPane) []field {
		return []field{
			count("pid", &p.Server.PID),
			textField("socket_path", &p.Server.Socket),
			textField("pane_id", &p.ID),
			textField("session_id", &p.session),
			textField("window_id", &p.window),
			count("window_index", &p.index),
			flag("automatic-rename", &p.automatic),
			flag("pane_last", &p.last),
			textField("session_name", &p.sessionName),
			textField("window_name", &p.windowName),
		}
	})
	if err != nil {
		return nil, err
	}
	var client Client
	if t == asker.Tmux() {
		client, _ = asker.Find() // With no terminal attached, the user is in no pane.
	}
	here := client.Pane
	if asker.Client == "" && here == asker.Pane.ID {
		here = lastBeside(panes, here)
	}
	seats := make(map[board.Pane]board.Seat, len(panes))
	for _, p := range panes {
		// Several sessions can show a pane. As in Focus, the client's own comes first.
		if _, listed := seats[p.Pane]; !listed || p.session == client.Session {
			seats[p.Pane] = p.seat(p.ID == here)
		}
	}
	return seats, nil
}

// lastBeside returns the pane that the user left for another in the same window, or "".
func lastBeside(panes []seatedPane, id string) string {
	own, _ := first(panes, func(p seatedPane) bool { return p.ID == id })
	last, _ := first(panes, func(p seatedPane) bool { return p.window == own.window && p.last })
	return last.ID
}

func (p seatedPane) seat(here bool) board.Seat {
	seat := board.Seat{Window: text.Line(p.sessionName + ":" + strconv.Itoa(p.index)), Here: here}
	if p.automatic {
		seat.AutomaticName = text.Line(p.windowName)
	} else {
		seat.Name = text.Line(p.windowName)
	}
	return seat
}
