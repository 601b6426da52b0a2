package board

// Seat is where a pane is in tmux, and whether the user is there. The zero Seat is an unknown one.
type Seat struct {
	// Window is the tmux session and the window's number, as "work:3".
	Window string
	// Name is the window's name. If tmux chose it, after the running program, it says little and is in AutomaticName instead.
	Name, AutomaticName string
	// Here means that the user is in the pane, or has stepped from it into the dashboard beside it.
	Here bool
}
