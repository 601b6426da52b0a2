package tmux

import "slices"

// Withdrawal is what Withdraw found on a server.
type Withdrawal struct {
	ClosedSidebar bool
	// Running are the other panes in which muster runs. A dashboard there keeps its hooks, which go when it quits.
	Running []string
}

// Withdraw closes the sidebar, and takes muster's keys, hooks and options out of the asker's server.
// program is the name by which muster runs.
func Withdraw(asker Asker, program string) (w Withdrawal, err error) {
	t := asker.Tmux()
	var panes []Pane
	err = t.withSidebar(nil, func(s *liveSidebar) error {
		_, w.ClosedSidebar = s.own()
		panes = s.panes
		return s.close()
	})
	if err != nil {
		return w, err
	}
	running, err := t.panesRunning(program)
	if err != nil {
		return w, err
	}
	w.Running = slices.DeleteFunc(running, func(id string) bool { return id == asker.Pane.ID })
	table, err := t.prefixTable()
	if err != nil {
		return w, err
	}
	commands := slices.Concat(visitHooks().unset(), table.unbind(), unsetMarks(panes))
	if len(w.Running) == 0 {
		commands = append(commands, moveHooks().unset()...)
	}
	_, err = t.run(commands...)
	return w, err
}

// panesRunning lists the panes whose foreground program has a name.
func (t Tmux) panesRunning(program string) (ids []string, err error) {
	type running struct{ pane, program string }
	panes, err := list(t, command{"list-panes", "-a"}, func(r *running) []field {
		return []field{textField("pane_id", &r.pane), textField("pane_current_command", &r.program)}
	})
	for _, p := range panes {
		if p.program == program && !slices.Contains(ids, p.pane) {
			ids = append(ids, p.pane)
		}
	}
	return ids, err
}

// unsetMarks returns the commands that take every mark off panes and their windows, and await no visit to them.
func unsetMarks(panes []Pane) (commands []command) {
	for _, p := range panes {
		if p.awaited {
			commands = append(commands, setOrUnset("-p", p.ID, unseenOption, ""))
		}
		if p.wants != "" {
			commands = append(commands, setOrUnset("-p", p.ID, paneMarkOption, ""))
		}
		if p.active && p.windowMark != "" {
			commands = append(commands, setOrUnset("-w", p.Window, windowMarkOption, ""))
		}
	}
	return commands
}
