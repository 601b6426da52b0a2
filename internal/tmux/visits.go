package tmux

import (
	"slices"

	"muster/internal/board"
)

const (
	// VisitedCommand is the argument that makes muster note a visit.
	VisitedCommand = "visited"
	unseenOption   = "@muster-unseen"
	// visitMatters is a format that is empty unless the pane is awaited or its window marked.
	visitMatters = "#{?" + unseenOption + ",1,}#{?" + windowMarkOption + ",1,}"
)

func visitHooks() hookSet {
	return hookSet{slot: 7301, hooks: []string{"window-pane-changed", "session-window-changed", "client-session-changed", "pane-focus-in"}}
}

func setVisitHooks(env Environment, muster string) []command {
	return append(visitHooks().set(visitMatters, "#{window_id}"), visitHooks().define(env, muster, VisitedCommand))
}

// AwaitVisits makes tmux run muster when the user next gets to one of the panes.
func (t Tmux) AwaitVisits(env Environment, muster string, panes []string) error {
	commands := setVisitHooks(env, muster)
	for _, pane := range panes {
		commands = append(commands, command{"set-option", "-pq", "-t", pane, unseenOption, "1"})
	}
	_, err := t.run(commands...)
	return err
}

// Visited returns the awaited panes that a client is looking at, and awaits
// them no longer. It unmarks the windows in view. The hooks go with the last of either.
func (t Tmux) Visited() (visited []board.Pane, err error) {
	clients, err := t.Clients()
	if err != nil {
		return nil, err
	}
	panes, err := t.Panes()
	if err != nil {
		return nil, err
	}
	commands := unmarkWindowsInView(panes)
	for _, p := range panes {
		if p.awaited && slices.ContainsFunc(clients, func(c Client) bool { return c.Pane == p.ID }) {
			visited = append(visited, p.Pane)
			commands = append(commands, command{"set-option", "-pu", "-t", p.ID, unseenOption})
		}
	}
	if len(commands) == 0 {
		return nil, nil
	}
	_, err = t.run(append(commands, unsetIdleVisitHooks())...)
	return visited, err
}

// StopAwaiting takes back AwaitVisits.
func (t Tmux) StopAwaiting(panes []string) error {
	var commands []command
	for _, pane := range panes {
		commands = append(commands, command{"set-option", "-puq", "-t", pane, unseenOption})
	}
	_, err := t.run(append(commands, unsetIdleVisitHooks())...)
	return err
}

// unsetIdleVisitHooks has tmux itself look for awaited panes, so that one awaited just now keeps its hooks.
func unsetIdleVisitHooks() command {
	const noneAwaited = "#{==:#{S:#{W:#{P:" + visitMatters + "}}},}"
	return command{"if-shell", "-F", noneAwaited, commandLine(visitHooks().unset())}
}
