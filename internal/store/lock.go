package store

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// SidebarLock is the name of the one lock that belongs to no session.
const SidebarLock = "sidebar"

// Lock takes the lock called name. The system frees it if its holder dies. After
// wait, the error is context.DeadlineExceeded.
func (s Store) Lock(name string, wait time.Duration) (unlock func(), err error) {
	return lockFile(filepath.Join(s.Dir(Locks), name), wait)
}

func lockFile(path string, wait time.Duration) (unlock func(), err error) {
	lock := flock.New(path, flock.SetFlag(os.O_CREATE|os.O_RDWR))
	err = inDir(filepath.Dir(path), func() error {
		held, err := lock.TryLock()
		if !held && err == nil {
			ctx, cancel := context.WithTimeout(context.Background(), wait)
			defer cancel()
			_, err = lock.TryLockContext(ctx, lockRetry)
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("lock %s: %w", lock.Path(), err)
	}
	return func() { _ = lock.Unlock() }, nil
}
