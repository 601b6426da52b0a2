package delegate

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"muster/internal/alive"
	"muster/internal/delegate/run"
	"muster/internal/git"
	"muster/internal/ledger"
	"muster/internal/text"
)

// GroupEntry is a group in the list of a repository's.
type GroupEntry struct {
	ID     string             `json:"id"`
	Name   string             `json:"name"`
	Status ledger.GroupStatus `json:"status"`
	Thread string             `json:"thread"`
	Live   bool               `json:"live"`
}

// keyOf returns the key of the caller's own ledger.
func (s Service) keyOf(c Caller) string { return ledger.KeyOf(s.Store, c.ledger) }

// owns reports whether a task is the caller's: it delegated it, or has taken its group over.
func (s Service) owns(c Caller, l *ledger.Ledger, t *ledger.Task) bool {
	return l.TaskOwner(t) == s.keyOf(c)
}

// checkOwner refuses a group that another thread has taken over.
func (s Service) checkOwner(c Caller, l *ledger.Ledger, g *ledger.Group) error {
	if g == nil || l.Owner(g) == s.keyOf(c) {
		return nil
	}
	return fmt.Errorf("workflow %q now belongs to thread %q; use another id, or take it over with workflow_update and from: %[2]q",
		g.ID, g.Parent.Thread)
}

// liveThreads returns the keys of the threads that are open in an agent.
func (s Service) liveThreads() map[string]bool {
	live := map[string]bool{}
	for _, lead := range alive.Sessions(s.Store, s.Providers) {
		if lead.Thread != "" {
			live[ledger.KeyOf(s.Store, lead.Thread)] = true
		}
	}
	return live
}

// Groups lists the caller's groups, and every thread's in its repository, the latest first.
// The zero Caller is a person in the current directory.
func (s Service) Groups(c Caller) []GroupEntry {
	here, _ := os.Getwd()
	here = cmp.Or(c.dir, here)
	repository := run.RepositoryOf(here)
	own := s.keyOf(c)
	live := s.liveThreads()
	live[own] = live[own] || !c.person
	var groups []*ledger.Group
	owners := map[*ledger.Group]string{}
	for _, key := range ledger.Keys(s.Store) {
		l := ledger.Open(s.Store, key)
		for _, g := range l.Groups() {
			owners[g] = l.Owner(g)
			// A task's own groups are no thread's to take.
			ofThread := owners[g] == ledger.KeyOf(s.Store, g.Parent.Thread)
			if owners[g] == own || ofThread && (run.RepositoryOf(g.Parent.Dir) == repository || movedTo(g, here)) {
				groups = append(groups, g)
			}
		}
	}
	slices.SortStableFunc(groups, func(a, b *ledger.Group) int { return b.UpdatedAt.Compare(a.UpdatedAt) })
	entries := []GroupEntry{}
	for _, g := range groups {
		entries = append(entries, GroupEntry{
			ID: g.ID, Name: cmp.Or(g.Name, g.ID), Status: g.Standing(), Thread: g.Parent.Thread, Live: live[owners[g]],
		})
	}
	return entries
}

// movedTo reports whether a group's folder has gone, and its worktrees are of the repository that holds dir.
func movedTo(g *ledger.Group, dir string) bool {
	if run.CheckDir(g.Parent.Dir) == nil {
		return false
	}
	i := slices.IndexFunc(g.Rows, func(m *ledger.Row) bool { return m.Task().Worktree != "" })
	if i < 0 {
		return false
	}
	w, err := run.WorktreeOf(g.Rows[i].Task(), dir)
	return err == nil && w.Shares(git.Find(dir).Place.Path)
}

// takeOver makes the caller the owner of another thread's group. The way to the group is
// saved first, and the group's record is the commit: cut short, it is simply done again.
func (s Service) takeOver(c Caller, id, from string) error {
	if c.depth > 0 {
		return errors.New("a delegated task cannot take over a workflow; say in your answer that it is needed")
	}
	own := s.keyOf(c)
	giver := ledger.KeyOf(s.Store, from)
	missing := fmt.Errorf("thread %q has no workflow %q; workflow_status with no id lists them", text.Line(from), id)
	l := ledger.Open(s.Store, ledger.KeyOfGroup(s.Store, giver, id))
	if l.Group(id) == nil {
		return missing
	}
	giverIsLive := s.liveThreads()[giver]
	var joined []string
	err := l.Change(func() error {
		g := l.Group(id)
		switch {
		case g == nil:
			return missing
		case l.Owner(g) == own:
			joined = g.Joined
			return nil
		case l.Owner(g) != giver:
			return s.checkOwner(c, l, g)
		case giverIsLive:
			return fmt.Errorf("thread %q is still live; go on there, or ask the user to close it first", from)
		}
		r := g.GroupRecord
		r.Joined = slices.Concat(r.Joined, s.ownedUnder(own, id))
		r.Joined = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(r.Joined))), func(key string) bool { return key == l.Key })
		joined = r.Joined
		if err := ledger.Open(s.Store, own).SaveTakeover(ledger.Takeover{Group: id, Ledger: l.Key}); err != nil {
			return err
		}
		return s.adopt(c, l, g, r)
	})
	for _, key := range joined {
		other := ledger.Open(s.Store, key)
		err = errors.Join(err, other.Change(func() error {
			if g := other.Group(id); g != nil && other.Owner(g) != own {
				return s.adopt(c, other, g, g.GroupRecord)
			}
			return nil
		}))
	}
	return err
}

// ownedUnder returns the keys of the ledgers in which the thread with a key holds a group with an id.
func (s Service) ownedUnder(own, id string) (keys []string) {
	// A takeover that was cut short may have hidden the thread's own.
	for _, key := range []string{ledger.KeyOfGroup(s.Store, own, id), own} {
		l := ledger.Open(s.Store, key)
		if g := l.Group(id); g != nil && l.Owner(g) == own {
			keys = slices.Concat(keys, []string{key}, g.Joined)
		}
	}
	return keys
}

// adopt saves a group's record with the caller as its owner. It runs under the ledger's lock.
func (s Service) adopt(c Caller, l *ledger.Ledger, g *ledger.Group, r ledger.GroupRecord) error {
	r.Owner = s.keyOf(c)
	r.Parent = c.Parent
	r.Parent.Provider = cmp.Or(c.Provider, g.Parent.Provider)
	r.After = max(r.After, g.Seq)
	r.UpdatedAt = time.Now().UTC()
	r.Held = ""
	if err := l.SaveGroup(&r); err != nil {
		return err
	}
	s.expect(c, g.Active()...)
	return nil
}

// namesakeNotes tells a conversation of the groups with an id that ended threads have left in its repository.
// A person names their thread, and a task can take nothing over.
func (s Service) namesakeNotes(c Caller, id string) (notes []string) {
	if c.person || c.depth > 0 {
		return nil
	}
	var latest *ledger.Group
	live := sync.OnceValue(s.liveThreads)
	for _, key := range ledger.Keys(s.Store) {
		l := ledger.Open(s.Store, key)
		g := l.Group(id)
		if g == nil || latest != nil && latest.UpdatedAt.After(g.UpdatedAt) {
			continue
		}
		owner := l.Owner(g)
		ofThread := owner != s.keyOf(c) && owner == ledger.KeyOf(s.Store, g.Parent.Thread)
		if ofThread && run.RepositoryOf(g.Parent.Dir) == run.RepositoryOf(c.dir) && !live()[owner] {
			latest = g
		}
	}
	if latest == nil {
		return nil
	}
	return []string{fmt.Sprintf("An ended conversation has another workflow %q in this repository. "+
		"If that is your feature, take it over with workflow_update and from: %q. Your own tasks stay in it.", id, latest.Parent.Thread)}
}

// CancelOwn is Cancel for a caller who may stop only what it, or a task of its own, has delegated. Every task is a person's.
func (s Service) CancelOwn(c Caller, id string) error {
	l, t, err := ledger.Find(s.Store, id)
	if err != nil {
		return err
	}
	if !c.person && !s.owns(c, l, t) && !s.delegatedBelow(s.tasksOf(s.keyOf(c)), l.Key, map[string]bool{}) {
		return fmt.Errorf("task %s belongs to another thread; only its parent or the user can cancel it", id)
	}
	return s.Cancel(id)
}

// tasksOf returns the tasks that the thread with a key holds: its own, and those that it has taken over.
func (s Service) tasksOf(owner string) (tasks []*ledger.Task) {
	keys := []string{owner}
	for _, takeover := range ledger.Takeovers(s.Store, owner) {
		keys = append(keys, takeover.Ledger)
	}
	for _, key := range keys {
		l := ledger.Open(s.Store, key)
		for _, t := range l.Tasks() {
			if l.TaskOwner(t) == owner {
				tasks = append(tasks, t)
			}
		}
	}
	return tasks
}

// delegatedBelow reports whether the ledger with a key is that of one of some tasks, or of a task below them.
func (s Service) delegatedBelow(tasks []*ledger.Task, key string, visited map[string]bool) bool {
	return slices.ContainsFunc(tasks, func(t *ledger.Task) bool {
		own := ledger.KeyOf(s.Store, t.ID)
		if visited[own] || !ledger.Exists(s.Store, own) {
			return false
		}
		visited[own] = true
		return own == key || s.delegatedBelow(ledger.Open(s.Store, own).Tasks(), key, visited)
	})
}
