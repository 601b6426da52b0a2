package tmux

const (
	renameOption = "automatic-rename-format"
	// ownRenameOption holds the user's format while keepName stands in its place. unnamedOption marks the sidebar's pane.
	ownRenameOption = "@muster-rename"
	unnamedOption   = "@muster-unnamed"
	keepName        = "#{?" + unnamedOption + ",#{window_name},#{E:" + ownRenameOption + "}}"
)

// FocusSidebar puts the keyboard in the sidebar, which it opens if there is none. From the sidebar it goes back to the last pane.
func FocusSidebar(asker Asker, env Environment, wanted Sidebar) error {
	return asker.Tmux().withSidebar(env, func(s *liveSidebar) error {
		here := s.paneOf(asker)
		own, open := s.own()
		var err error
		switch {
		case open && here.ID == own.ID:
			return s.leave()
		case !open:
			err = s.openBeside(here, wanted)
		case own.Window != here.Window && !s.fits(here.Window):
			err = errTooNarrow
		case own.Window != here.Window:
			err = s.move(here.Window)
		}
		if err != nil {
			return err
		}
		// The user's configuration may have been read again.
		if err := s.keepNames(); err != nil {
			return err
		}
		_, err = s.run(command{"select-pane", "-t", s.Pane})
		return err
	})
}

// leave selects the pane from which the user came, or else any other.
func (s *liveSidebar) leave() error {
	if _, err := s.run(command{"last-pane", "-t", s.Window}); err == nil {
		return nil
	}
	_, err := s.run(command{"select-pane", "-t", s.Window + ".+"})
	return err
}

// keepNames stops tmux from naming a window after the sidebar.
func (s *liveSidebar) keepNames() error {
	format, err := s.run(command{"show-options", "-gwv", renameOption})
	if err != nil {
		return err
	}
	commands := []command{{"set-option", "-p", "-t", s.Pane, unnamedOption, "1"}}
	if format != keepName {
		commands = append(commands, command{"set-option", "-g", ownRenameOption, format},
			command{"set-option", "-gw", renameOption, keepName})
	}
	_, err = s.run(commands...)
	return err
}

// giveNamesBack returns the commands that undo keepNames. A format that the user has set since stays.
func (s *liveSidebar) giveNamesBack() []command {
	commands := []command{{"set-option", "-gu", ownRenameOption}}
	if format, _ := s.run(command{"show-options", "-gwv", renameOption}); format != keepName {
		return commands
	}
	return append([]command{{"set-option", "-gwF", renameOption, "#{" + ownRenameOption + "}"}}, commands...)
}
