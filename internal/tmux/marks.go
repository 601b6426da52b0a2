package tmux

import (
	"errors"
	"slices"

	"muster/internal/board"
)

const (
	// windowMarkOption is for the user's own formats. It holds the most urgent of its panes' paneMarkOption.
	windowMarkOption = "@muster"
	paneMarkOption   = "@muster-wants"
)

// MarkWindows gives panes new marks, where "" is none, and each window the first in order that one of its panes has.
// A window that a client is looking at gets none, and a visit to any other runs muster.
func MarkWindows(server board.TmuxServer, env Environment, muster string, marks map[string]string, order []string) error {
	t := Tmux{server.Socket}
	panes, err := t.Panes()
	if errors.Is(err, ErrNoServer) {
		return nil
	} else if err != nil {
		return err
	}
	panes = slices.DeleteFunc(panes, func(p Pane) bool { return p.Server.PID != server.PID })
	inView := windowsInView(panes)
	var commands []command
	held := map[string][]string{}
	for _, p := range panes {
		mark, changes := marks[p.ID]
		if !changes {
			mark = p.wants
		} else if inView[p.Window] {
			mark = ""
		}
		if mark != p.wants {
			commands = append(commands, setOrUnset("-p", p.ID, paneMarkOption, mark))
		}
		held[p.Window] = append(held[p.Window], mark)
	}
	for _, p := range panes {
		urgent, _ := first(order, func(mark string) bool { return slices.Contains(held[p.Window], mark) })
		if p.active && urgent != p.windowMark {
			commands = append(commands, setOrUnset("-w", p.Window, windowMarkOption, urgent))
		}
	}
	if len(commands) == 0 {
		return nil
	}
	_, err = t.run(slices.Concat(setVisitHooks(env, muster), commands, []command{unsetIdleVisitHooks()})...)
	return err
}

func windowsInView(panes []Pane) map[string]bool {
	inView := map[string]bool{}
	for _, p := range panes {
		if p.attached && p.current {
			inView[p.Window] = true
		}
	}
	return inView
}

// unmarkWindowsInView returns the commands that take the marks off what the user is looking at.
func unmarkWindowsInView(panes []Pane) (commands []command) {
	inView := windowsInView(panes)
	for _, p := range panes {
		if inView[p.Window] && p.wants != "" {
			commands = append(commands, setOrUnset("-p", p.ID, paneMarkOption, ""))
		}
		if inView[p.Window] && p.active && p.windowMark != "" {
			commands = append(commands, setOrUnset("-w", p.Window, windowMarkOption, ""))
		}
	}
	return commands
}

// setOrUnset is quiet about a target that has just gone.
func setOrUnset(scope, target, option, value string) command {
	if value == "" {
		return command{"set-option", scope + "qu", "-t", target, option}
	}
	return command{"set-option", scope + "q", "-t", target, option, value}
}
