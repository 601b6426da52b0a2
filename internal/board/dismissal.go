package board

import (
	"fmt"
	"strconv"
	"strings"

	"muster/internal/session"
)

// Dismissal hides one revision of a group.
type Dismissal struct {
	ID       string `json:"id"`
	Revision string `json:"revision"`
	// Question marks the question that the group was waiting on, which the user has thus put aside.
	Question string `json:"question,omitempty"`
	// Session is set if it was dismissed as part of that exited session.
	Session string `json:"session,omitempty"`
}

// Named reports whether id is one by which the dismissal could have been made.
func (d Dismissal) Named(id string) bool {
	runID := IsRunGroupID(d.ID) && strings.HasSuffix(d.ID, ":"+id)
	return id != "" && (id == d.ID || id == d.Session || runID)
}

// Dismissal returns what hides the group as it is now.
func (g *Group) Dismissal() Dismissal {
	d := Dismissal{ID: g.ID, Revision: g.Revision}
	if g.State == session.Waiting {
		d.Question = strconv.FormatInt(g.UpdatedAt.UnixNano(), 10)
	}
	return d
}

// HasAsker reports whether one of the group's agents needs the user, which keeps even a dismissed group in sight.
func (g *Group) HasAsker() bool { return Count(g.Agents).Blocked > 0 }

// Dismissal returns what hides a delegated task that has no group.
func (a *Agent) Dismissal() Dismissal { return Dismissal{ID: a.Task} }

// Dismissable reports whether the session may be hidden: it is not known to be running.
func (s *Session) Dismissable() bool { return s.State == session.Exited || s.Machine != "" }

// SilenceDismissal hides another machine's session until it is heard from again.
func (s *Session) SilenceDismissal() Dismissal {
	return Dismissal{ID: s.ID, Revision: strconv.FormatInt(s.UpdatedAt.UnixNano(), 10)}
}

// Dismissals returns what hides a session. An exited one has a row only for the
// sake of its outcome, and of what lies under it.
func (s *Session) Dismissals() []Dismissal {
	if s.Machine != "" && s.State != session.Exited {
		return []Dismissal{s.SilenceDismissal()}
	}
	var all []Dismissal
	if s.Outcome != "" || s.Resumable {
		all = append(all, s.OutcomeDismissal())
	}
	for _, g := range s.Groups {
		all = append(all, g.Dismissal())
	}
	for _, a := range s.Subagents {
		if a.Task != "" {
			all = append(all, a.Dismissal())
		}
	}
	for i := range all {
		all[i].Session = s.ID
	}
	return all
}

// Dismissals returns what hides the group, task or exited session with that id. A run's own id will do,
// and so will the path of a card that has no sessions.
func (s Snapshot) Dismissals(id string) ([]Dismissal, error) {
	for _, card := range s.Cards {
		if card.Path == id && card.LastSession != "" {
			return []Dismissal{card.Dismissal()}, nil
		}
	}
	for _, session := range s.Sessions() {
		if session.ID == id && !session.Dismissable() {
			return nil, fmt.Errorf("session %s is still running, and keeps its row", id)
		} else if session.ID == id {
			return session.Dismissals(), nil
		}
		for _, a := range session.Subagents {
			if a.Task == id && id != "" {
				return []Dismissal{a.Dismissal()}, nil
			}
		}
		for _, g := range session.Groups {
			if g.ID == id || g.RunID == id && g.Source != SourceDelegated {
				return []Dismissal{g.Dismissal()}, nil
			}
		}
	}
	return nil, fmt.Errorf("nothing on the board has the id %q; `muster status` lists the ids", id)
}

// OutcomeDismissal hides the outcome of an exited session, unless the session is heard from again.
func (s *Session) OutcomeDismissal() Dismissal {
	d := s.SilenceDismissal()
	d.Session = s.ID
	return d
}
