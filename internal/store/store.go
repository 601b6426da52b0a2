// Package store keeps muster's state: small versioned JSON files, changed
// under a lock and replaced by rename, so that a reader needs no lock.
//
// A Store is the state directory, divided into Areas. Read, Write and Update handle
// one record, and a Mirror follows many.
package store

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"time"

	"muster/internal/session"
)

// Area is a folder of the state directory.
type Area struct {
	folder string
	// kept is how long an entry stays after it was last written, once nothing uses it.
	kept time.Duration
}

// Kept returns how long its entries are kept.
func (a Area) Kept() time.Duration { return a.kept }

// How long entries are kept. No sweep looks at an area that is kept untilRemoved: its entries' owners remove them, or the user does.
const (
	untilRemoved = time.Duration(math.MaxInt64)
	// briefly keeps a sweep away from what is being written just now.
	briefly = 10 * time.Minute
	day     = 24 * time.Hour
)

// The areas. Those in cache/ hold only what can be worked out again.
var (
	Threads      = Area{"threads", untilRemoved}
	Worktrees    = Area{"worktrees", untilRemoved}
	NewWorktrees = Area{"making", untilRemoved}
	Applied      = Area{"applied", untilRemoved}
	Merges       = Area{"merges", untilRemoved}
	Receipts     = Area{"receipts", untilRemoved}
	Advice       = Area{"advice", untilRemoved}
	Worked       = Area{"worked", untilRemoved}
	Places       = Area{"places", untilRemoved}
	Queues       = Area{"queues", untilRemoved}
	// Conversations holds locks, one of which may be held for days.
	Conversations = Area{"conversations", untilRemoved}
	Endings       = Area{"wake/endings", untilRemoved}
	ToolCaches    = Area{"cache/tools", untilRemoved}

	Inboxes    = Area{"wake/inboxes", 90 * day}
	History    = Area{"history", 90 * day}
	Drafts     = Area{"drafts", 90 * day}
	Outputs    = Area{"output", 30 * day}
	ChildFiles = Area{"launch", 30 * day}
	Checks     = Area{"checks", 30 * day}
	Trash      = Area{"trash", 7 * day}
	Meters     = Area{"cache/meters", 7 * day}
	Cursors    = Area{"cache/cursors", 7 * day}
	Figures    = Area{"cache/figures", 7 * day}

	Active    = Area{"active", session.Linger}
	Dismissed = Area{"dismissed", session.Linger}
	Listeners = Area{"wake/listeners", session.Linger}
	Bells     = Area{"wake/bells", session.Linger}
	Runs      = Area{"cache/runs", session.Linger}
	Visits    = Area{"cache/visits", session.Linger}
	Alerts    = Area{"cache/alerts", session.Linger}
	Undo      = Area{"cache/undo", session.Linger}
	Pulls     = Area{"cache/pulls", session.Linger}
	Trials    = Area{"cache/trials", session.Linger}
	Trails    = Area{"cache/trails", session.Linger}

	Sessions    = Area{"sessions", briefly}
	Starts      = Area{"starts", briefly}
	Pending     = Area{"pending", briefly}
	Locks       = Area{"locks", briefly}
	Transcripts = Area{"transcripts", briefly}
	Answered    = Area{"answered", briefly}
	Sockets     = Area{"ask", briefly}
	Observed    = Area{"cache/observed", briefly}
	Panes       = Area{"cache/panes", briefly}
	scratch     = Area{"tmp", briefly}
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
func (s Store) Dir(area Area) string { return filepath.Join(s.Root, area.folder) }

// Path returns where the record called name lies.
func (s Store) Path(area Area, name string) string { return filepath.Join(s.Dir(area), name+Extension) }

// Transcript returns where the hook keeps the end of a thread's conversation, for an agent that has no transcript of its own.
func (s Store) Transcript(thread string) string {
	return filepath.Join(s.Dir(Transcripts), Key(thread))
}

// PastTranscript returns where the history keeps that once its session has gone.
func (s Store) PastTranscript(thread string) string {
	return filepath.Join(s.Dir(History), Key(thread))
}

// Key turns any text into a name that is safe in a path.
func Key(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}

// Probe checks that records can be written.
func (s Store) Probe() error {
	path := s.Path(Sessions, "probe") + ".tmp"
	if err := s.WriteFile(path, []byte("probe")); err != nil {
		return err
	}
	return os.Remove(path)
}

// Output returns the path of a task's raw output.
func (s Store) Output(taskID string) string { return filepath.Join(s.Dir(Outputs), taskID) }

// MaxOutput caps the raw output that is kept of a task.
const MaxOutput = 8 << 20

// OutputIsFull reports whether a raw output of a size has probably lost lines to MaxOutput.
func OutputIsFull(size int64) bool { return size > MaxOutput-MaxOutput/64 }
