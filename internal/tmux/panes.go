package tmux

import (
	"slices"

	"muster/internal/board"
)

// Pane is a pane as one session shows it. Grouped sessions and linked windows
// list the same pane more than once.
type Pane struct {
	board.Pane
	// PID is the process that the pane was started with.
	PID             int
	Session, Window string
	// Title is whatever the pane's program last set, and Dir where that program runs.
	Title, Dir string
}

// Panes lists every pane. Asking about a single one would succeed, with empty
// fields, even after it has gone.
func (t Tmux) Panes() ([]Pane, error) {
	rows, err := t.table(command{"list-panes", "-a"}, "pid", "pane_id", "pane_pid", "session_id", "window_id", "socket_path", "pane_title", "pane_current_path")
	panes := make([]Pane, len(rows))
	for i, r := range rows {
		panes[i] = Pane{
			Pane: board.Pane{Server: board.Server{Socket: r[5], PID: number(r[0])}, ID: r[1]},
			PID:  number(r[2]), Session: r[3], Window: r[4], Title: r[6], Dir: r[7],
		}
	}
	return panes, err
}

// Client is an attached terminal.
type Client struct {
	Name, Session string
	// Pane is the one that it is looking at.
	Pane     string
	activity int
}

// Clients lists the attached terminals, the most recently used first.
func (t Tmux) Clients() ([]Client, error) {
	rows, err := t.table(command{"list-clients"}, "client_activity", "session_id", "pane_id", "client_name")
	clients := make([]Client, len(rows))
	for i, r := range rows {
		clients[i] = Client{activity: number(r[0]), Session: r[1], Pane: r[2], Name: r[3]}
	}
	slices.SortStableFunc(clients, func(a, b Client) int { return b.activity - a.activity })
	return clients, err
}
