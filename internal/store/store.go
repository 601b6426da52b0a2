// Package store keeps muster's state: small versioned JSON files, changed
// under a lock and replaced by rename, so that a reader needs no lock.
//
// A Store is the state directory, divided into Areas. Read, Write and Update handle
// one record, and a Folder follows many. A Ledger holds what one thread has delegated.
package store

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Area is a folder of the state directory.
type Area string

// The areas. Those from Runs on hold only what an observer can work out again.
const (
	Sessions     Area = "sessions"
	Pending      Area = "pending"
	Dismissed    Area = "dismissed"
	Locks        Area = "locks"
	Threads      Area = "threads"
	Active       Area = "active"
	Places       Area = "places"
	Queues       Area = "queues"
	Outputs      Area = "output"
	Launches     Area = "launch"
	Worktrees    Area = "worktrees"
	NewWorktrees Area = "making"
	Trash        Area = "trash"
	Applied      Area = "applied"
	Merges       Area = "merges"
	Transcripts  Area = "transcripts"
	Receipts     Area = "receipts"
	Inboxes      Area = "wake/inboxes"
	Listeners    Area = "wake/listeners"
	Bells        Area = "wake/bells"
	Endings      Area = "wake/endings"
	Answered     Area = "answered"
	Sockets      Area = "ask"
	scratch      Area = "tmp"
	Runs         Area = "cache/runs"
	Observed     Area = "cache/observed"
	Visits       Area = "cache/visits"
	Alerts       Area = "cache/alerts"
	Undo         Area = "cache/undo"
	Trails       Area = "cache/trails"
	Meters       Area = "cache/meters"
	Figures      Area = "cache/figures"
	ToolCaches   Area = "cache/tools"
	Panes        Area = "cache/panes"
)

// Store is a state directory. It is made when first written to.
type Store struct{ Root string }

// Default returns the user's state directory.
func Default() (Store, error) {
	base := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(base) {
		home, err := os.UserHomeDir()
		if err != nil {
			return Store{}, fmt.Errorf("find the state directory: %w", err)
		}
		base = filepath.Join(home, ".local", "state")
	}
	return Store{filepath.Join(base, "muster")}, nil
}

// Dir returns an area's folder.
func (s Store) Dir(area Area) string { return filepath.Join(s.Root, string(area)) }

// Path returns where the record called name lies.
func (s Store) Path(area Area, name string) string { return filepath.Join(s.Dir(area), name+extension) }

// Transcript returns where the hook keeps the end of a thread's conversation, for an agent that has no transcript of its own.
func (s Store) Transcript(thread string) string {
	return filepath.Join(s.Dir(Transcripts), Key(thread))
}

// Key turns any text into a name that is safe in a path.
func Key(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}

// inDir runs an operation that needs dir, and makes dir only if that is what it lacked.
func inDir(dir string, operation func() error) error {
	if err := operation(); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return operation()
}

// Probe checks that records can be written.
func (s Store) Probe() error {
	path := s.Path(Sessions, "probe") + ".tmp"
	if err := s.replace(path, []byte("probe"), os.Rename); err != nil {
		return err
	}
	return os.Remove(path)
}
