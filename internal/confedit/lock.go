package confedit

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// lockStale is the age at which a lock counts as abandoned. A living holder touches it sooner.
	lockStale = 10 * time.Second
	// lockWait outlasts a lock whose holder has just died.
	lockWait = lockStale + 2*time.Second
	lockPoll = 25 * time.Millisecond
)

// lock takes a lock as Node's proper-lockfile does: whoever makes the directory holds it.
func lock(dir string, wait time.Duration) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return nil, err
	}
	deadline := time.Now().Add(wait)
	for {
		err := os.Mkdir(dir, 0o700)
		if err == nil {
			return func() { _ = unix.Rmdir(dir) }, nil // One that stays soon goes stale.
		}
		if !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
		if isStale(dir) {
			err := unix.Rmdir(dir)
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return nil, fmt.Errorf("the stale lock %s cannot be removed: %w", dir, err)
			}
		} else if time.Now().After(deadline) {
			return nil, fmt.Errorf("another program holds %s; run the command again", dir)
		}
		time.Sleep(lockPoll)
	}
}

func isStale(dir string) bool {
	info, err := os.Stat(dir)
	return err == nil && time.Since(info.ModTime()) > lockStale
}
