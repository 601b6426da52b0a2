package store

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"muster/internal/disk"
	"muster/internal/text"
)

// maxLog is the size at which the log gives way to a new one. One old log is kept.
const maxLog = 64 << 10

// FaultLog returns the path of the log of hook faults.
func (s Store) FaultLog() string { return filepath.Join(s.Root, "hook.log") }

// LogFault adds a line to the log if it can. A hook has nobody else to tell.
func (s Store) LogFault(fault error) {
	path := s.FaultLog()
	if disk.Stat(path).Size > maxLog {
		_ = os.Rename(path, path+".old")
	}
	_ = InDir(s.Root, func() error {
		f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE|syscall.O_NONBLOCK, 0o600)
		if err != nil {
			return err
		}
		defer f.Close()
		_, err = fmt.Fprintln(f, time.Now().UTC().Format(time.RFC3339), text.Line(fault.Error()))
		return err
	})
}
