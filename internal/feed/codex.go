package feed

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"muster/detector"
	"muster/internal/board"
	"muster/internal/disk"
	"muster/internal/proc"
	"muster/internal/tmux"
)

// Codex's hooks run in a daemon that knows no pane, and none marks an approval.
// The titles that its terminal programs set are the only evidence of either.
const (
	// titleLag is how long after a hook a title may still be the old one.
	titleLag = 500 * time.Millisecond
	// namingTime is how long after an event an unbound thread is looked for: the model names it.
	namingTime = 15 * time.Second
)

// window is a pane in which a Codex terminal program runs.
type window struct {
	tmux.Pane
	root, client board.Process
}

func (b *binder) followTitles(sessions []*board.Observed, check bool, s *survey) {
	now := time.Now().UTC()
	for _, o := range sessions {
		if o.Provider != board.Codex {
			continue
		}
		bound := b.bindings[o.ID]
		if o.Shared && bound.due(o, check, now) {
			bound.event, bound.sought = o.UpdatedAt, true
			b.byTitle(o, sessions, s, now)
		}
		if !check || bound.Pane.ID == "" || len(o.Asks) == 0 {
			continue
		}
		if asked := o.Asks[len(o.Asks)-1].At; asked.After(bound.AnsweredBy) && now.Sub(asked).Abs() > titleLag {
			panes, _ := s.panesOf(o)
			if slices.ContainsFunc(panes, func(p tmux.Pane) bool { return p.Pane == bound.Pane && detector.CodexTitle(p.Title).Busy() }) {
				bound.AnsweredBy = asked.Add(1)
				b.save(o.ID, bound)
			}
		}
	}
}

// due reports whether a thread's pane is worth looking for: at each prompt, and
// while it has none, for a little while after each event.
func (bound *binding) due(o *board.Observed, check bool, now time.Time) bool {
	if bound.Client.PID != 0 {
		return o.PromptAt.After(bound.At) && (!bound.sought || !bound.event.Equal(o.UpdatedAt))
	}
	return !bound.sought || check && now.Sub(o.UpdatedAt).Abs() < namingTime
}

func (b *binder) byTitle(o *board.Observed, sessions []*board.Observed, s *survey, now time.Time) {
	panes, err := s.panesOf(o)
	bound := b.bindings[o.ID]
	if err != nil {
		bound.sought = false
		return
	}
	var windows []window
	for _, client := range s.codexTerminals() {
		if pane, root, ok := paneAbove(panes, append([]board.Process{client}, proc.Ancestors(client)...)); ok {
			windows = append(windows, window{pane, root, client})
		}
	}
	i := slices.IndexFunc(windows, func(w window) bool { return detector.CodexTitle(w.Title).NamesID(o.Thread) })
	if i < 0 {
		i = b.byName(o, sessions, windows)
	}
	if i < 0 {
		if bound.Left {
			// It was prompted after its pane let it go, so it is open somewhere else.
			*bound = binding{sought: true, event: bound.event}
			b.save(o.ID, bound)
		}
		return
	}
	w := windows[i]
	for id, other := range b.bindings {
		if other != bound && other.Client == w.client && !other.Left {
			other.Left = true
			b.save(id, other)
		}
	}
	bound.Pane, bound.Root, bound.Client, bound.At, bound.Left = w.Pane.Pane, w.root, w.client, now, false
	b.save(o.ID, bound)
}

// byName returns the one window whose title and directory fit the thread, or
// -1. Names are not unique, so it must also be the one thread that fits.
func (b *binder) byName(o *board.Observed, sessions []*board.Observed, windows []window) int {
	taken := map[board.Process]bool{}
	for _, other := range sessions {
		bound := b.bindings[other.ID]
		if other == o || other.Provider != board.Codex || other.Name != o.Name || other.Dir != o.Dir || bound.Left {
			continue
		}
		if other.Shared && bound.Client.PID == 0 && b.bindings[o.ID].Client.PID == 0 {
			return -1
		}
		taken[bound.Client], taken[other.Process] = true, true
	}
	found := -1
	for i, w := range windows {
		here := w.Dir == o.Dir || strings.HasSuffix(w.Title, " | "+filepath.Base(o.Place.Path))
		if !here || taken[w.client] || !detector.CodexTitle(w.Title).Names(o.Name) {
			continue
		}
		if w.client == b.bindings[o.ID].Client {
			return i
		}
		if found >= 0 && windows[found].Pane.Pane != w.Pane.Pane {
			return -1
		}
		found = i
	}
	return found
}

// anyTerminal reports whether some Codex terminal program could be showing a
// thread that has no known pane. With none left, the thread's has exited.
func (b *binder) anyTerminal(o *board.Observed, s *survey) bool {
	bound := b.bindings[o.ID]
	if proc.Alive(bound.terminal) {
		return true
	}
	if bound.deserted.Equal(o.UpdatedAt) {
		return false
	}
	for _, terminal := range s.codexTerminals() {
		if usesHome(terminal, o.Home) {
			bound.terminal = terminal
			return true
		}
	}
	bound.deserted = o.UpdatedAt
	return false
}

// usesHome gives a process whose environment is hidden the benefit of the doubt.
func usesHome(terminal board.Process, home string) bool {
	variables := map[string]string{}
	for _, entry := range proc.Environment(terminal.PID) {
		name, value, _ := strings.Cut(entry, "=")
		variables[name] = value
	}
	own := cmp.Or(variables["CODEX_HOME"], filepath.Join(variables["HOME"], ".codex"))
	return !filepath.IsAbs(own) || disk.Resolve(own) == disk.Resolve(home)
}

func (s *survey) codexTerminals() []board.Process {
	if !s.scanned {
		s.scanned = true
		for _, info := range proc.All() {
			if info.Provider() == board.Codex && !proc.Serves(info) {
				s.terminals = append(s.terminals, info.Process)
			}
		}
	}
	return s.terminals
}
