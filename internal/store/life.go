package store

import (
	"errors"
	"io/fs"
	"os"
	"time"

	"muster/internal/disk"
	"muster/internal/ledger"
	"muster/internal/session"
)

// aliveFile is an empty side file, whose time is a running task's last sign of life.
const aliveFile = "alive"

// NoteAlive leaves a sign of a task's life. It takes no lock, syncs nothing and wakes no watcher.
func (l *Ledger) NoteAlive(seq int) error {
	path := l.SideFile(seq, aliveFile)
	now := time.Now()
	err := os.Chtimes(path, now, now)
	if errors.Is(err, fs.ErrNotExist) {
		return os.WriteFile(path, nil, 0o600)
	}
	return err
}

// lastAlive returns when a task was last known to live.
func (l *Ledger) lastAlive(t *ledger.Task) time.Time {
	return session.Latest(t.UpdatedAt, disk.Stat(l.SideFile(t.Seq, aliveFile)).Time())
}
