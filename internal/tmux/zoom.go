package tmux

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
