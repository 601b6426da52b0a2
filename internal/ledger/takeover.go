package ledger

import (
	"cmp"
	"os"
	"path/filepath"

	"muster/internal/store"
)

// Takeover leads from a thread's ledger to a group that lies in another:
//
//	threads/KEY/taken/HASH.json
//
// Nothing moves, so tasks keep their ids and supervisors their records. It only
// shows the way: the group's own record says who holds it.
type Takeover struct {
	Group  string `json:"group"`
	Ledger string `json:"ledger"`
}

func takeoverDir(s store.Store, key string) string {
	return filepath.Join(s.Dir(store.Threads), key, "taken")
}

// KeyOfGroup returns the key of the ledger that has the group which the thread with this key knows by an id.
func KeyOfGroup(s store.Store, key, id string) string {
	if t, err := store.Read[Takeover](filepath.Join(takeoverDir(s, key), store.Key(id)+store.Extension)); err == nil {
		return t.Ledger
	}
	return key
}

// Takeovers lists the groups that the thread with this key has taken over. It may have lost some since.
func Takeovers(s store.Store, key string) []*Takeover {
	all, _ := store.Load[Takeover](takeoverDir(s, key))
	return all
}

// SaveTakeover records where one of the groups of this ledger's thread lies.
func (l *Ledger) SaveTakeover(t Takeover) error {
	return save(l, filepath.Join(takeoverDir(l.store, l.Key), store.Key(t.Group)+store.Extension), &t)
}

// Owner returns the key of the thread whose group this is now.
func (l *Ledger) Owner(g *Group) string { return cmp.Or(g.Owner, l.Key) }

// TaskOwner returns the key of the thread whose task this is now.
func (l *Ledger) TaskOwner(t *Task) string {
	if t.Workflow == nil {
		return l.Key
	}
	if g := l.GroupOfRow(t); g != nil {
		return l.Owner(g)
	}
	return l.Key
}

// ParentOf returns the thread whose task this is now.
func (l *Ledger) ParentOf(t *Task) Parent {
	if g := l.GroupOfRow(t); g != nil && g.Owner != "" {
		return g.Parent
	}
	return t.Parent
}

// Keys lists every ledger, on the board or not.
func Keys(s store.Store) []string {
	entries, _ := os.ReadDir(s.Dir(store.Threads))
	var keys []string
	for _, entry := range entries {
		if entry.IsDir() {
			keys = append(keys, entry.Name())
		}
	}
	return keys
}
