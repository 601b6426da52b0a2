package provider

import (
	"slices"
	"time"

	"muster/internal/board"
	"muster/internal/join"
	"muster/internal/proc"
	"muster/internal/session"
	"muster/internal/tmux"
)

// PaneFinder is given all its provider's live sessions on each change. One goroutine owns it.
type PaneFinder interface {
	// FindPanes amends the sessions and their bindings. check is the periodic look at what raises no event.
	FindPanes(sessions []BoundSession, survey Survey, check bool)
}

// BoundSession is a session with what is known of its pane.
type BoundSession struct {
	*join.Observed
	Binding *Binding
}

// PaneTitle returns the title of the session's pane, or "" if it has none.
func (s BoundSession) PaneTitle(survey Survey) string { return s.pane(survey).Title }

// PaneDir returns where the program in the session's pane runs.
func (s BoundSession) PaneDir(survey Survey) string { return s.pane(survey).Dir }

func (s BoundSession) pane(survey Survey) tmux.Pane {
	if s.Binding.Pane.ID == "" {
		return tmux.Pane{}
	}
	panes, _ := survey.Panes(s.Observed) // The feed reports tmux's complaint.
	i := slices.IndexFunc(panes, func(p tmux.Pane) bool { return p.Pane == s.Binding.Pane })
	if i < 0 {
		return tmux.Pane{}
	}
	return panes[i]
}

// Binding is what is known of a session's pane. It is stored, so that tmux is asked only once.
type Binding struct {
	// Pane is empty if there is none. It lives as long as Root, its first process.
	Pane board.Pane   `json:"pane"`
	Root proc.Process `json:"root"`
	// Client is the program in the pane that showed a shared server's thread at the time At.
	Client proc.Process `json:"client,omitzero"`
	At     time.Time    `json:"at,omitzero"`
	// Left means that the client has exited or gone on to another thread.
	Left bool `json:"left,omitempty"`
	// GoneAt is when the session was first found to have exited and left the pane behind.
	GoneAt time.Time `json:"gone_at,omitzero"`
	// AnsweredBy is a time at which the pane showed that no request was open.
	AnsweredBy time.Time `json:"answered_by,omitzero"`
	// AskedAt is the time of the latest request that the pane was seen to show.
	AskedAt time.Time `json:"asked_at,omitzero"`
	// Behind means that the client shows another thread, while this one goes on.
	Behind bool `json:"behind,omitempty"`
	// Terminal is the pane's device, once it has been needed.
	Terminal string `json:"terminal,omitempty"`
	// Sighting is the last look at the pane's text.
	Sighting Sighting `json:"sighting,omitzero"`
	// Window, Title and Fate are for when the session has exited. Title is what its provider calls the thread.
	Window board.Window `json:"window,omitzero"`
	Title  string       `json:"title,omitempty"`
	Fate   Fate         `json:"fate,omitzero"`
}

// Survey answers questions about tmux and the process table, and asks each at most once.
type Survey interface {
	// Panes lists those of the server on which a session's pane would be. A server that is not there has none.
	Panes(o *join.Observed) ([]tmux.Pane, error)
	// PaneAbove returns the pane whose first process p is or descends from, and that process.
	PaneAbove(panes []tmux.Pane, p proc.Process) (pane tmux.Pane, root proc.Process, found bool)
	// Capture returns the text that a pane shows and its title. Unlike the rest, it asks every time.
	Capture(pane board.Pane) (screen, title string)
	// Clients lists a provider's processes that are not shared servers.
	Clients(name session.Provider) []proc.Info
}
