package codex

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"muster/internal/disk"
	"muster/internal/git"
	"muster/internal/proc"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/tmux"
)

const (
	// titleLag is how long after a hook a title may still be the old one.
	titleLag = 500 * time.Millisecond
	// namingTime is how long after an event an unbound thread is looked for: the model names it.
	namingTime = 15 * time.Second
)

// paneFinder goes by titles. Codex's hooks run in a daemon that knows no pane, and
// none marks an approval; the titles that its terminal programs set are the only evidence of either.
type paneFinder struct {
	searches map[string]*search
}

// search is how far the look for one thread's pane has got.
type search struct {
	// asked means that tmux has answered, when the thread's latest event was at lastEvent.
	asked     bool
	lastEvent time.Time
	// terminal is a program that could be showing the thread, while its pane is not known.
	terminal proc.Process
	// noTerminalAt is the time of the thread's latest event when no such program was left.
	noTerminalAt time.Time
	// handedOver is the request that the automatic review had left to the user at the last check.
	handedOver session.Request
	// busyTitle is the title at the last look for an answer to request.
	request   session.Request
	busyTitle title
	// lookedAt is the time of the last look at the pane's text.
	lookedAt time.Time
}

// terminalPane is a pane in which a Codex terminal program runs.
type terminalPane struct {
	tmux.Pane
	root, client proc.Process
}

// NewPaneFinder implements Spec.NewPaneFinder.
func (Provider) NewPaneFinder() provider.PaneFinder { return &paneFinder{} }

func (f *paneFinder) FindPanes(sessions []provider.BoundSession, survey provider.Survey, check bool) {
	now := time.Now().UTC()
	known := f.searches
	f.searches = make(map[string]*search, len(sessions))
	for _, s := range sessions {
		progress := known[s.ID]
		if progress == nil {
			progress = &search{}
		}
		f.searches[s.ID] = progress
		if s.Shared && progress.due(s, check, now) {
			progress.lastEvent = s.UpdatedAt
			progress.asked = bindByTitle(s, sessions, survey, now) == nil
		}
		if check && s.Binding.Pane.ID != "" && !s.Binding.Left {
			progress.readPane(s, survey, now)
		}
		progress.noticeHandover(s, survey, check)
	}
	noticeSwitches(sessions, survey, check, now)
	for _, s := range sessions {
		if s.Shared && s.Terminal && s.Binding.Client.PID == 0 && !f.searches[s.ID].anyTerminalLeft(s, survey) {
			s.Alive = false
		}
	}
}

// due reports whether a thread's pane is worth looking for: at each prompt, and
// while it has none, for a little while after each event and as long as it asks.
func (progress *search) due(s provider.BoundSession, check bool, now time.Time) bool {
	if s.Binding.Client.PID != 0 {
		return s.PromptAt.After(s.Binding.At) && (!progress.asked || !progress.lastEvent.Equal(s.UpdatedAt))
	}
	return !progress.asked || check && (now.Sub(s.UpdatedAt).Abs() < namingTime || len(s.Requests) > 0)
}

func bindByTitle(s provider.BoundSession, sessions []provider.BoundSession, survey provider.Survey, now time.Time) error {
	panes, err := survey.Panes(s.Observed)
	if err != nil {
		return err
	}
	var terminals []terminalPane
	for _, client := range survey.Clients(Name) {
		if pane, root, found := survey.PaneAbove(panes, client.Process); found {
			terminals = append(terminals, terminalPane{pane, root, client.Process})
		}
	}
	i := slices.IndexFunc(terminals, func(t terminalPane) bool { return title(t.Title).threadInFront(s.Record) != "" })
	if i < 0 {
		i = findByName(s, sessions, terminals)
	}
	if i < 0 {
		if s.Binding.Left {
			// It was prompted after its pane let it go, so it is open somewhere else.
			*s.Binding = provider.Binding{}
		}
		return nil
	}
	found := terminals[i]
	for _, other := range sessions {
		if other.Binding.Client == found.client {
			// A terminal can start a second task, and come back to the first.
			other.Binding.Left = other.Binding.Left || !other.Binding.Behind && !atWork(other)
			other.Binding.Behind = true
		}
	}
	*s.Binding = provider.Binding{
		Pane: found.Pane.Pane, Root: found.root, Client: found.client, At: now, AnsweredBy: s.Binding.AnsweredBy,
		AskedAt: s.Binding.AskedAt,
	}
	return nil
}

func atWork(s provider.BoundSession) bool {
	works := func(a session.Subagent) bool { return a.State.Live() && !s.Activity[a.ID].Final }
	return s.Turn == session.Working || slices.ContainsFunc(s.Subagents, works)
}

// findByName returns the one terminal whose title and directory fit the thread, or
// -1. Names are not unique, so it must also be the one thread that fits.
func findByName(s provider.BoundSession, sessions []provider.BoundSession, terminals []terminalPane) int {
	taken := map[proc.Process]bool{}
	for _, namesake := range sessions {
		if namesake == s || namesake.Name != s.Name || namesake.Dir != s.Dir || namesake.Binding.Left {
			continue
		}
		if namesake.Shared && namesake.Binding.Client.PID == 0 && s.Binding.Client.PID == 0 {
			return -1
		}
		taken[namesake.Binding.Client] = true
		taken[namesake.Process] = true
	}
	found := -1
	for i, t := range terminals {
		sameDir := t.Dir == s.Dir || strings.HasSuffix(t.Title, " | "+filepath.Base(git.Find(s.Dir).Place.Path))
		if !sameDir || taken[t.client] || !title(t.Title).names(s.Name) {
			continue
		}
		if t.client == s.Binding.Client {
			return i
		}
		if found >= 0 && terminals[found].Pane.Pane != t.Pane.Pane {
			return -1
		}
		found = i
	}
	return found
}

// anyTerminalLeft reports whether some terminal program could be showing a
// thread that has no known pane. With none left, the thread's has exited.
func (progress *search) anyTerminalLeft(s provider.BoundSession, survey provider.Survey) bool {
	if proc.Alive(progress.terminal) {
		return true
	}
	if progress.noTerminalAt.Equal(s.UpdatedAt) {
		return false
	}
	for _, client := range survey.Clients(Name) {
		home := Provider{}.Home().DirIn(proc.Environment(client.PID))
		// A process whose environment is hidden gets the benefit of the doubt.
		if !filepath.IsAbs(home) || disk.Resolve(home) == disk.Resolve(s.Home) {
			progress.terminal = client.Process
			return true
		}
	}
	progress.noTerminalAt = s.UpdatedAt
	return false
}
