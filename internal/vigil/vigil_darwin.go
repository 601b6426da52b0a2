package vigil

import (
	"errors"
	"time"

	"muster/internal/board"
)

// Vigil is never kept on macOS, where watching a folder holds every file in it open.
type Vigil struct{}

// Keep fails.
func Keep([]string, []board.Process, []board.Process) (*Vigil, error) {
	return nil, errors.ErrUnsupported
}

// Await returns at once.
func (*Vigil) Await(time.Duration) {}

// Disturbed is true.
func (*Vigil) Disturbed() bool { return true }

// Close does nothing.
func (*Vigil) Close() {}
