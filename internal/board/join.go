package board

import (
	"cmp"
	"path/filepath"
	"slices"
	"time"
)

// Linger is how long an exited session stays for the sake of its groups.
const Linger = 24 * time.Hour

// Nest marks the sessions that run under another. A launcher with an agent's name is no session, and nests nothing.
func (f Facts) Nest() {
	leads := make(map[Process]bool, len(f.Sessions))
	for _, o := range f.Sessions {
		leads[o.Process] = leads[o.Process] || o.Alive
	}
	for i := range f.Sessions {
		o := &f.Sessions[i]
		o.Nested = (o.Status == nil || !o.Status.Detached) && slices.ContainsFunc(o.Ancestors, func(p Process) bool { return leads[p] })
	}
}

// Join turns facts into a snapshot. Order never depends on state: cards go by
// repository and path, and sessions by age.
func Join(f Facts, now time.Time) Snapshot {
	rows := make([]placed, 0, len(f.Sessions))
	for i := range f.Sessions {
		o := &f.Sessions[i]
		s := o.session(now)
		s.Workflows = slices.DeleteFunc(s.Workflows, func(w *Workflow) bool { return f.Dismissed[w.Dismissal()] })
		s.Subagents = slices.DeleteFunc(s.Subagents, func(a *Agent) bool {
			return a.Task != "" && (f.Dismissed[a.Dismissal()] || !a.State.Live() && now.Sub(a.UpdatedAt) > Linger)
		})
		s.heedGroups()
		if o.Nested {
			// The pane is its parent's.
			s.Pane = ""
		}
		s.Visit = f.Visits[s.Location()]
		s.Unseen = s.Missed(s.State, s.Since)
		if (o.Nested || !o.Alive) && len(s.Dismissals()) == 0 || !o.Alive && !s.unfinished() && now.Sub(lastSign(s)) > Linger {
			continue
		}
		if s.Machine != "" && o.Alive && (f.Dismissed[s.dismissal()] || now.Sub(lastSign(s)) > Linger && !s.unfinished()) {
			// Its machine may be gone. Its next event brings it back.
			continue
		}
		rows = append(rows, placed{s, o.Place, o.StartedAt})
	}
	return Snapshot{Version: Version, Worktrees: cards(rows), Notices: f.Notices}
}

// heedGroups makes a resting session wait when one of its groups waits for the user.
func (s *Session) heedGroups() {
	for _, w := range s.Workflows {
		if w.State == Waiting && (s.State == Done || s.State == Idle) {
			s.State, s.Since, s.Preview = Waiting, w.UpdatedAt, ""
		}
	}
}

// unfinished reports whether delegated work, which outlives its parent, still runs or waits.
func (s *Session) unfinished() bool {
	return Count(s.Subagents).Live() > 0 || slices.ContainsFunc(s.Workflows, func(w *Workflow) bool { return w.State == Working || w.State == Waiting })
}

type placed struct {
	session *Session
	place   Place
	began   time.Time
}

func lastSign(s *Session) time.Time {
	at := s.UpdatedAt
	for _, w := range s.Workflows {
		at = Latest(at, w.UpdatedAt)
	}
	for _, a := range s.Subagents {
		at = Latest(at, a.UpdatedAt)
	}
	return at
}

func cards(rows []placed) []*Worktree {
	slices.SortFunc(rows, func(a, b placed) int {
		if a.place.Path != b.place.Path {
			return a.place.compare(b.place)
		}
		return cmp.Or(a.began.Compare(b.began), cmp.Compare(a.session.ID, b.session.ID))
	})
	cards := []*Worktree{}
	for i, row := range rows {
		if p := row.place; i == 0 || p.Path != rows[i-1].place.Path {
			cards = append(cards, &Worktree{Path: p.Path, Name: Text(filepath.Base(cmp.Or(p.Path, "elsewhere"))), Branch: Text(p.Branch)})
		}
		card := cards[len(cards)-1]
		card.Sessions = append(card.Sessions, row.session)
	}
	return cards
}

// compare keeps a repository's worktrees together, the main one first.
func (p Place) compare(q Place) int {
	key := func(p Place) (repo, path string) {
		if p.Repo == "" || p.Repo == p.Path {
			return p.Path, ""
		}
		return p.Repo, p.Path
	}
	pRepo, pPath := key(p)
	qRepo, qPath := key(q)
	return cmp.Or(cmp.Compare(pRepo, qRepo), cmp.Compare(pPath, qPath))
}
