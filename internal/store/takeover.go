package store

import (
	"cmp"
	"os"
	"path/filepath"

	"muster/internal/ledger"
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

func (s Store) takeoverDir(key string) string { return filepath.Join(s.Dir(Threads), key, "taken") }

// GroupLedgerKey returns the key of the ledger that has the group which the thread with this key knows by an id.
func (s Store) GroupLedgerKey(key, id string) string {
	if t, err := Read[Takeover](filepath.Join(s.takeoverDir(key), Key(id)+extension)); err == nil {
		return t.Ledger
	}
	return key
}

// Takeovers lists the groups that the thread with this key has taken over. It may have lost some since.
func (s Store) Takeovers(key string) []*Takeover {
	all, _ := Load[Takeover](s.takeoverDir(key))
	return all
}

// SaveTakeover records where one of the groups of this ledger's thread lies.
func (l *Ledger) SaveTakeover(t Takeover) error {
	return save(l, filepath.Join(l.store.takeoverDir(l.Key), Key(t.Group)+extension), &t)
}

// Holder returns the key of the thread whose group this is now.
func (l *Ledger) Holder(g *ledger.Group) string { return cmp.Or(g.Owner, l.Key) }

// TaskHolder returns the key of the thread whose task this is now.
func (l *Ledger) TaskHolder(t *ledger.Task) string {
	if t.Workflow == nil {
		return l.Key
	}
	if g := l.FollowRow(t); g != nil {
		return l.Holder(g)
	}
	return l.Key
}

// LedgerKeys lists every ledger, on the board or not.
func (s Store) LedgerKeys() []string {
	entries, _ := os.ReadDir(s.Dir(Threads))
	var keys []string
	for _, entry := range entries {
		if entry.IsDir() {
			keys = append(keys, entry.Name())
		}
	}
	return keys
}
