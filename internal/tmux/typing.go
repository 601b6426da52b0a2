package tmux

const synchronizeOption = "synchronize-panes"

func unsynchronize(pane string) command {
	return command{"set-option", "-p", "-t", pane, synchronizeOption, "off"}
}

// Unsynchronize keeps what is typed in other panes out of the asker's, until restore is called.
// Outside tmux, or where tmux does not answer, it does nothing.
func (a Asker) Unsynchronize() (restore func()) {
	if a.Pane.Server.Socket == "" || a.Pane.ID == "" {
		return func() {}
	}
	own, err := a.Tmux().run(command{"show-options", "-pqv", "-t", a.Pane.ID, synchronizeOption}, unsynchronize(a.Pane.ID))
	if err != nil {
		return func() {}
	}
	undo := command{"set-option", "-p", "-t", a.Pane.ID, synchronizeOption, own}
	if own == "" {
		undo = command{"set-option", "-pu", "-t", a.Pane.ID, synchronizeOption}
	}
	return func() { _, _ = a.Tmux().run(undo) } // The pane may have gone.
}
