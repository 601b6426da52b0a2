// Package wake tells a parent that the work which it delegated has ended.
//
// An Office keeps an inbox for each thread: the tasks of whose end it has yet to hear. Expect adds
// one, and Told takes out those that a tool's result has reported. Watch, which runs in the agent's
// MCP server, sees what falls due. It hands the message to a provider.Messenger, or rings the bell
// of a provider.Listener, whose hook or plugin has asked for one with Bell and answers with Fetch.
package wake

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"

	"muster/internal/config"
	"muster/internal/disk"
	"muster/internal/ledger"
	"muster/internal/proc"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/store"
)

// lockWait is far longer than any change of an inbox takes.
const lockWait = 5 * time.Second

// Waker keeps the inboxes of a state directory. An inbox goes by its ledger's key.
type Waker struct {
	Store     store.Store
	Providers provider.Set
}

// inbox is what one thread is owed.
type inbox struct {
	Parent ledger.Parent `json:"parent"`
	// Tasks are the ids of those whose end the thread has not heard of.
	Tasks []string `json:"tasks,omitempty"`
	// Warned are those of them of whose silence it has heard.
	Warned []string `json:"warned,omitempty"`
	// Calls are the servers in which a tool call of the thread's is under way, one for each call.
	Calls []proc.Process `json:"calls,omitempty"`
	// Failures counts the latest rounds in a row that ended in a message of a failure. The last was told at SentAt.
	Failures int       `json:"failures,omitempty"`
	SentAt   time.Time `json:"sent_at,omitzero"`
}

func (o Waker) path(key string) string { return o.Store.Path(store.Inboxes, key) }

// change edits an inbox, and removes one that is left with nothing to remember.
func (o Waker) change(key string, edit func(*inbox)) error {
	unlock, err := o.Store.Lock(store.InboxLock, lockWait)
	if err != nil {
		return err
	}
	defer unlock()
	empty := false
	err = store.UpdateDurably(o.Store, o.path(key), func(in *inbox) {
		edit(in)
		empty = len(in.Tasks) == 0 && len(in.Calls) == 0 && in.Failures == 0
	})
	if err != nil || !empty {
		return err
	}
	if err := os.Remove(o.path(key)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Wakes reports whether muster can wake a provider's agent, and is allowed to.
func (o Waker) Wakes(name session.Provider) bool {
	listens := o.Providers.Get(name).Listener != nil
	isSentTo := o.Providers.Get(name).Messenger != nil
	return (listens || isSentTo) && config.Wakes()
}

// Expect notes that a parent is to hear of the end of some tasks.
func (o Waker) Expect(parent ledger.Parent, ids ...string) error {
	if !o.Wakes(parent.Provider) {
		return nil
	}
	return o.change(ledger.KeyOf(o.Store, parent.Thread), func(in *inbox) {
		in.Parent = parent
		for _, id := range ids {
			if !slices.Contains(in.Tasks, id) {
				in.Tasks = append(in.Tasks, id)
			}
		}
	})
}

// Told notes that a thread has heard of the end of some tasks.
func (o Waker) Told(thread string, ids ...string) error {
	key := ledger.KeyOf(o.Store, thread)
	if len(ids) == 0 || !disk.Stat(o.path(key)).Exists() {
		return nil
	}
	err := o.change(key, func(in *inbox) {
		ids = slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !slices.Contains(in.Tasks, id) })
		in.drop(ids)
	})
	return errors.Join(err, o.markHeld(newLedgers(o.Store).newsFor(key, ids), ""))
}

// Hold keeps messages from a thread until release, since the result of a tool call under way may say the same.
func (o Waker) Hold(thread string) (release func() error, err error) {
	key := ledger.KeyOf(o.Store, thread)
	self, _ := proc.Lookup(os.Getpid())
	release = func() error {
		return o.change(key, func(in *inbox) {
			if i := slices.Index(in.Calls, self.Process); i >= 0 {
				in.Calls = slices.Delete(in.Calls, i, i+1)
			}
		})
	}
	return release, o.change(key, func(in *inbox) {
		in.Calls = slices.DeleteFunc(in.Calls, func(p proc.Process) bool { return !proc.Alive(p) })
		in.Calls = append(in.Calls, self.Process)
	})
}

func (in *inbox) drop(ids []string) {
	dropped := map[string]bool{}
	for _, id := range ids {
		dropped[id] = true
	}
	in.Tasks = slices.DeleteFunc(in.Tasks, func(id string) bool { return dropped[id] })
	in.Warned = slices.DeleteFunc(in.Warned, func(id string) bool { return dropped[id] })
}
