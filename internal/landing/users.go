package landing

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"muster/internal/board"
	"muster/internal/proc"
	"muster/internal/session"
	"muster/internal/text"
	"muster/internal/tmux"
)

// checkUnused refuses a worktree that an agent or a program still uses, unless that is an agent in a pane that muster opened
// for it. It returns those panes. A shell that only stands there loses nothing.
func (l Lander) checkUnused(top string, card *board.Card) (closing []tmux.OpenedPane, err error) {
	open := slices.DeleteFunc(slices.Clone(card.Sessions), func(s *board.Session) bool { return s.State == session.Exited || s.StandIn })
	others := l.otherProcesses()
	for _, pane := range l.openedPanes(top, open) {
		isThere := func(s *board.Session) bool { return s.Pane == pane.ID && s.Server.Socket == pane.Socket }
		inPane := func(p process) bool { return slices.Contains(p.lineage, pane.PID) }
		hasAgent := slices.ContainsFunc(open, isThere)
		hasMovedOn := slices.ContainsFunc(others, func(p process) bool {
			return inPane(p) &&
				(!proc.IsShell(p.Info) || !inside(top, p.dir))
		})
		if hasAgent || !hasMovedOn {
			closing = append(closing, pane)
			open = slices.DeleteFunc(open, isThere)
			others = slices.DeleteFunc(others, inPane)
		}
	}
	if len(open) > 0 {
		return nil, fmt.Errorf("%s is open there, in a window that muster did not open; quit it first", open[0].Provider)
	}
	for _, p := range others {
		if !proc.IsShell(p.Info) && inside(top, p.dir) && !l.isServer(p) {
			return nil, fmt.Errorf("it is in use by %s, process %d", text.Line(p.Name), p.PID)
		}
	}
	return closing, nil
}

func (l Lander) openedPanes(top string, sessions []*board.Session) (panes []tmux.OpenedPane) {
	sockets := []string{l.Asker.Pane.Server.Socket}
	for _, s := range sessions {
		sockets = append(sockets, s.Server.Socket)
	}
	slices.Sort(sockets)
	for _, socket := range slices.Compact(sockets) {
		if socket != "" {
			panes = append(panes, tmux.Tmux{Socket: socket}.OpenedPanes()...)
		}
	}
	return slices.DeleteFunc(panes, func(p tmux.OpenedPane) bool { return !inside(top, p.Dir) })
}

type process struct {
	proc.Info
	dir string
	// lineage has its pid and those above it.
	lineage []int
}

// otherProcesses lists the user's, but for this one's line and what runs beside it in a pipe.
func (l Lander) otherProcesses() (others []process) {
	all := map[int]proc.Info{}
	for _, info := range proc.All() {
		all[info.PID] = info
	}
	lineageOf := func(pid int) (pids []int) {
		for ; all[pid].PID != 0 && !slices.Contains(pids, pid); pid = all[pid].Parent {
			pids = append(pids, pid)
		}
		return pids
	}
	self := all[os.Getpid()]
	own := lineageOf(self.PID)
	for pid, info := range all {
		inPipe := info.Group == self.Group && info.Parent == self.Parent && proc.IsShell(all[self.Parent]) && !info.NoTerminal
		if !slices.Contains(own, pid) && !inPipe {
			others = append(others, process{info, proc.Dir(pid), lineageOf(pid)})
		}
	}
	return others
}

// isServer reports whether a process only happens to have been started in a folder: tmux, git and its helpers, which can
// linger, or muster or an agent's shared server with what they run.
func (l Lander) isServer(p process) bool {
	if strings.HasPrefix(p.Name, "tmux") || strings.HasPrefix(p.Name, "git") {
		return true
	}
	for above := range proc.Lineage(p.PID) {
		if proc.IsMuster(above) || l.Providers.IsDaemon(above) {
			return true
		}
	}
	return false
}
