package store

import (
	"path/filepath"
	"time"

	"muster/internal/ledger"
)

const (
	// conversations holds locks that are never pruned, since one may be held for days.
	conversations Area = "conversations"
	// glanceWait outlasts those who take the lock only to see whether it is free.
	glanceWait = 500 * time.Millisecond
)

// LockConversation takes the lock that is held while a child's thread is open in a terminal. It returns ErrBusy if it is.
func (s Store) LockConversation(t *ledger.Task) (unlock func(), err error) {
	return lockFile(filepath.Join(s.Dir(conversations), Key(string(t.Provider)+":"+t.Thread)), glanceWait)
}
