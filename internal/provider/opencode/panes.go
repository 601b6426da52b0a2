package opencode

import (
	"slices"
	"strings"
	"time"

	"muster/internal/proc"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/text"
	"muster/internal/tmux"
)

// restingTime is how long a server's thread that no pane shows is followed after its last event.
// Nothing says when a browser or a script has done with one.
const restingTime = time.Hour

// paneFinder gives each thread of a server the pane of the `opencode attach` that shows it.
// The plugin runs in the server, so the title that a terminal sets is the only evidence.
type paneFinder struct {
	// lookedAt holds the time of each thread's latest event when its pane was last looked for.
	lookedAt map[string]time.Time
}

// NewPaneFinder implements Spec.NewPaneFinder.
func (Provider) NewPaneFinder() provider.PaneFinder { return &paneFinder{} }

func (f *paneFinder) FindPanes(sessions []provider.BoundSession, survey provider.Survey, check bool) {
	var threads []provider.BoundSession
	for _, s := range sessions {
		switch {
		case !s.Shared:
		case s.Binding.Pane.ID == "" && atRest(s) && time.Since(s.UpdatedAt) > restingTime:
			s.Alive = false
		default:
			threads = append(threads, s)
		}
	}
	before := f.lookedAt
	f.lookedAt = make(map[string]time.Time, len(threads))
	for _, s := range threads {
		f.lookedAt[s.ID] = s.UpdatedAt
		if check || s.Binding.Pane.ID == "" && !before[s.ID].Equal(s.UpdatedAt) {
			rebind(s, threads, survey)
		}
		if !atRest(s) {
			// The server goes on with a thread that its terminal has left.
			s.Binding.Left = false
		} else if s.Binding.Pane.ID == "" && s.PromptAt.IsZero() && s.Turn == session.Idle {
			s.Alive = false
		}
	}
}

func atRest(s provider.BoundSession) bool {
	subagentWorks := slices.ContainsFunc(s.Subagents, func(a session.Subagent) bool { return a.State.Live() })
	return s.Turn != session.Working && len(s.Requests) == 0 && !subagentWorks
}

// rebind keeps a thread's pane while that shows it, and otherwise looks for another.
func rebind(s provider.BoundSession, threads []provider.BoundSession, survey provider.Survey) {
	panes, err := survey.Panes(s.Observed)
	if err != nil {
		return
	}
	titled := slices.DeleteFunc(slices.Clone(panes), func(p tmux.Pane) bool { return !showsTitle(p.Title, s.Title) })
	if !s.Binding.Left && slices.ContainsFunc(titled, func(p tmux.Pane) bool { return p.Pane == s.Binding.Pane }) {
		return
	}
	if s.Binding.Client.PID != 0 {
		*s.Binding = provider.Binding{Left: true}
	}
	if len(titled) == 0 {
		return
	}
	server := commandLine(proc.Args(s.Process.PID))
	for _, client := range survey.Clients(Name) {
		pane, root, found := survey.PaneAbove(titled, client.Process)
		if !found {
			continue
		}
		args := commandLine(proc.Args(client.PID))
		if !args.attachesTo(server) {
			continue
		}
		mayShow := func(other provider.BoundSession) bool { return other != s && competes(other, pane, args) }
		if args.option("--session", "-s") == s.Thread || !slices.ContainsFunc(threads, mayShow) {
			*s.Binding = provider.Binding{Pane: pane.Pane, Root: root, Client: client.Process, At: time.Now().UTC()}
			return
		}
	}
}

// competes reports whether a pane could just as well be showing another thread: titles are not unique.
func competes(other provider.BoundSession, pane tmux.Pane, client commandLine) bool {
	free := other.Binding.Pane.ID == "" && !other.Binding.Left
	couldBeThere := free || other.Binding.Pane == pane.Pane
	return couldBeThere && showsTitle(pane.Title, other.Title) && client.attachesTo(proc.Args(other.Process.PID))
}

// showsTitle reports whether a pane's title is that of a thread, whole or cut short.
func showsTitle(paneTitle, threadTitle string) bool {
	shown, found := strings.CutPrefix(text.Line(paneTitle), "OC | ")
	if !found {
		return false
	}
	head := strings.TrimSuffix(strings.TrimSuffix(shown, "..."), "…")
	return shown == threadTitle || head != shown && head != "" && strings.HasPrefix(threadTitle, head)
}
