package board

import (
	"time"

	"muster/internal/session"
)

// Work is what a person wants started.
type Work struct {
	Prompt    string
	Providers []session.Provider
	// Name is that of the branch, the worktree and the window. It may be empty, and so may Base.
	Name, Base string
	// Dir is any folder of the repository. With Here, or outside git, the agent runs in it.
	Dir  string
	Here bool
	// Focus shows the first window. Args are the agent's own.
	Focus bool
	Args  []string
}

// Draft is what has been typed into a form and not yet used, with the choices that were made there last.
type Draft struct {
	Text string `json:"text,omitempty"`
	// Fault says why Text has come back.
	Fault string `json:"fault,omitempty"`
	// Last is the text that was last used.
	Last      string             `json:"last,omitempty"`
	Name      string             `json:"name,omitempty"`
	Base      string             `json:"base,omitempty"`
	Providers []session.Provider `json:"providers,omitempty"`
	Here      bool               `json:"here,omitempty"`
}

// NewDraft names the draft of the form that starts work.
const NewDraft = "new"

// Window is where in tmux a session was last seen, by the names that outlast a server.
type Window struct {
	Server  TmuxServer `json:"server"`
	Session string     `json:"session,omitempty"`
	// Name is empty if tmux chose it.
	Name string `json:"name,omitempty"`
}

// Resumable returns the ids of this machine's sessions that were cut off.
func (s Snapshot) Resumable() (ids []string) {
	for card, session := range s.Sessions() {
		if session.Resumable && card.Host == "" {
			ids = append(ids, session.ID)
		}
	}
	return ids
}

// Dismissal returns what hides a card that has no sessions, until an agent has run there again.
func (c *Card) Dismissal() Dismissal { return Dismissal{ID: c.Path, Revision: c.LastSession} }

// Worked says that an agent has run in a linked worktree, and which was the last.
type Worked struct {
	Path    string    `json:"path"`
	Session string    `json:"session"`
	At      time.Time `json:"at"`
}
