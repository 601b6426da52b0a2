package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// The names of the locks that belong to no session.
const (
	SidebarLock = "sidebar"
	MarksLock   = "marks"
	ResumeLock  = "resume"
	InboxLock   = "inboxes"
	PullsLock   = "pulls"
)

// ErrBusy means that a lock was not freed in time.
var ErrBusy = errors.New("another process holds it")

// Lock takes the lock called name. The system frees it if its holder dies.
func (s Store) Lock(name string, wait time.Duration) (unlock func(), err error) {
	return LockFile(filepath.Join(s.Dir(Locks), name), wait)
}

// LockFile takes the lock that is the file at path.
func LockFile(path string, wait time.Duration) (unlock func(), err error) {
	lock := flock.New(path, flock.SetFlag(os.O_CREATE|os.O_RDWR))
	if err := InDir(filepath.Dir(path), func() error { return take(lock, wait) }); err != nil {
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	return func() { _ = lock.Unlock() }, nil
}

// take waits in the kernel. TryLockContext polls, and dozens that poll starve the holder of CPU.
func take(lock *flock.Flock, wait time.Duration) error {
	if held, err := lock.TryLock(); held || err != nil {
		return err
	}
	if wait <= 0 {
		return ErrBusy
	}
	taken := make(chan error, 1)
	go func() { taken <- lock.Lock() }()
	select {
	case err := <-taken:
		return err
	case <-time.After(wait):
		go func() {
			if <-taken == nil {
				_ = lock.Unlock()
			}
		}()
		return ErrBusy
	}
}

// LongWait is far longer than any change holds a lock, even behind dozens of others.
const LongWait = 40 * time.Second
