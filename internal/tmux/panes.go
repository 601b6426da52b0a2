package tmux

import (
	"slices"
	"strings"

	"muster/internal/board"
)

// Pane is a pane as one session shows it. Grouped sessions and linked windows
// list the same pane more than once.
type Pane struct {
	board.Pane
	// PID is the process that the pane was started with.
	PID                     int
	Session, Window         string
	SessionName, WindowName string
	// namedByTmux is true of a window that goes by its program, and previous of the pane that was active before.
	namedByTmux, previous bool
	// Title is whatever the pane's program last set, and Dir where that program runs.
	Title, Dir string
	// Terminal is the path of its device.
	Terminal string

	// active means that it is its window's active pane, and awaited that a visit to it runs muster.
	active, awaited bool
	// wants is its own mark for the user, and windowMark its window's.
	wants, windowMark string
	// layout, mark and zoomed are its window's.
	layout, mark string
	zoomed       bool
	// current and last are its window's place in the session.
	current, last bool
	// attached means that a client shows its session.
	attached bool
}

// Panes lists every pane. Asking about a single one would succeed, with empty
// fields, even after it has gone.
func (t Tmux) Panes() ([]Pane, error) {
	return list(t, command{"list-panes", "-a"}, func(p *Pane) []field {
		return []field{
			count("pid", &p.Server.PID),
			textField("socket_path", &p.Server.Socket),
			textField("pane_id", &p.ID),
			count("pane_pid", &p.PID),
			textField("session_id", &p.Session),
			textField("window_id", &p.Window),
			textField("window_layout", &p.layout),
			flag("window_active", &p.current),
			flag("window_last_flag", &p.last),
			flag("pane_active", &p.active),
			flag("window_zoomed_flag", &p.zoomed),
			flag("session_attached", &p.attached),
			flag(unseenOption, &p.awaited),
			textField(paneMarkOption, &p.wants),
			textField(windowMarkOption, &p.windowMark),
			textField(panesOption, &p.mark),
			flag("pane_last", &p.previous),
			flag("automatic-rename", &p.namedByTmux),
			textField("session_name", &p.SessionName),
			textField("window_name", &p.WindowName),
			textField("pane_tty", &p.Terminal),
			textField("pane_title", &p.Title),
			textField("pane_current_path", &p.Dir),
		}
	})
}

// Capture returns the text that a pane shows, and its title.
func (t Tmux) Capture(pane string) (screen, title string, err error) {
	out, err := t.run(command{"display-message", "-p", "-t", pane, "#{pane_title}"}, command{"capture-pane", "-p", "-t", pane})
	title, screen, _ = strings.Cut(out, "\n")
	return screen, title, err
}

// Client is an attached terminal.
type Client struct {
	Server        board.TmuxServer
	Name, Session string
	// Pane is the one that it is looking at.
	Pane            string
	activity, width int
	flags           string
}

// HasFocus is false once the client's terminal has said that the user has gone to another program. That needs focus-events.
func (c Client) HasFocus() bool { return slices.Contains(strings.Split(c.flags, ","), "focused") }

// Clients lists the attached terminals, the most recently used first.
func (t Tmux) Clients() ([]Client, error) {
	clients, err := list(t, command{"list-clients"}, func(c *Client) []field {
		return []field{
			count("pid", &c.Server.PID),
			textField("socket_path", &c.Server.Socket),
			count("client_activity", &c.activity),
			count("client_width", &c.width),
			textField("session_id", &c.Session),
			textField("pane_id", &c.Pane),
			textField("client_flags", &c.flags),
			textField("client_name", &c.Name),
		}
	})
	slices.SortStableFunc(clients, func(a, b Client) int { return b.activity - a.activity })
	return clients, err
}

// first returns the first pane or client that matches.
func first[T any](items []T, matches func(T) bool) (item T, found bool) {
	i := slices.IndexFunc(items, matches)
	if i < 0 {
		return item, false
	}
	return items[i], true
}
