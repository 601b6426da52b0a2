package store

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// SidebarLock is the name of the one lock that belongs to no session.
const SidebarLock = "sidebar"

// Lock takes the lock called name. The system frees it if its holder dies.
func (s Store) Lock(ctx context.Context, name string) (unlock func(), err error) {
	return lockFile(ctx, filepath.Join(s.Dir(Locks), name))
}

func lockFile(ctx context.Context, path string) (unlock func(), err error) {
	lock := flock.New(path, flock.SetFlag(os.O_CREATE|os.O_RDWR))
	err = inDir(filepath.Dir(path), func() error {
		held, err := lock.TryLock()
		if !held && err == nil {
			_, err = lock.TryLockContext(ctx, lockRetry)
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("lock %s: %w", lock.Path(), err)
	}
	return func() { _ = lock.Unlock() }, nil
}
