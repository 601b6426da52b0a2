package store

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/google/renameio/v2"

	"muster/internal/board"
	"muster/internal/disk"
	"muster/internal/proc"
)

// ledgerWait is far longer than any change holds a ledger, even behind dozens of others.
const ledgerWait = 40 * time.Second

// Ledger is all that one thread has delegated. It is the user's data: it is
// synced to disk, and never moved or pruned.
//
//	threads/KEY/tasks/SEQ.json    threads/KEY/files/SEQ/{prompt,result}
//	threads/KEY/groups/HASH.json  threads/OTHER -> KEY, for a thread that continues it
type Ledger struct {
	Key string
	// Tasks are in order of Seq. One whose supervisor is lost reads as interrupted.
	Tasks  []*board.Task
	Groups []*board.TaskGroup
	// Faults name the records that cannot be read.
	Faults []error

	store  Store
	tasks  Folder[board.Task]
	groups Folder[board.GroupRecord]
	lost   map[board.Process]bool
}

// Mark says that a ledger is on the board. Rewriting it tells watchers of a change.
type Mark struct {
	Key string `json:"key"`
}

// LedgerKey returns the key of a thread's ledger, whether or not it has one.
func (s Store) LedgerKey(thread string) string {
	key := Key(thread)
	if target, err := os.Readlink(filepath.Join(s.Dir(Threads), key)); err == nil {
		return filepath.Base(target)
	}
	return key
}

// HasLedger reports whether anything was delegated under a key.
func (s Store) HasLedger(key string) bool {
	return disk.Stat(filepath.Join(s.Dir(Threads), key)).Exists()
}

// Continue makes thread share the ledger of an earlier one, unless it has its own.
func (s Store) Continue(earlier, thread string) error {
	key := s.LedgerKey(earlier)
	if earlier == thread || !s.HasLedger(key) {
		return nil
	}
	if err := os.Symlink(key, filepath.Join(s.Dir(Threads), Key(thread))); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// Ledger reads the ledger with a key.
func (s Store) Ledger(key string) *Ledger {
	l := &Ledger{Key: key, store: s, lost: map[board.Process]bool{}}
	l.tasks.Dir, l.groups.Dir = l.path("tasks"), l.path("groups")
	l.Refresh()
	return l
}

// ParseTaskID takes a task's id apart.
func ParseTaskID(id string) (key string, seq int, ok bool) {
	m := regexp.MustCompile(`^task-([0-9a-f]{16})-([1-9]\d{0,8})$`).FindStringSubmatch(id)
	if m == nil {
		return "", 0, false
	}
	seq, _ = strconv.Atoi(m[2])
	return m[1], seq, true
}

func (l *Ledger) path(parts ...string) string {
	return filepath.Join(l.store.Dir(Threads), l.Key, filepath.Join(parts...))
}

// TaskPath returns where a task's record lies.
func (l *Ledger) TaskPath(seq int) string { return l.path("tasks", strconv.Itoa(seq)+extension) }

// Refresh rereads what has changed, and reports whether anything has.
func (l *Ledger) Refresh() bool {
	changed := l.groups.Refresh()
	if changed = l.tasks.Refresh() || changed; changed {
		l.derive()
	}
	lost := false
	for _, t := range l.Tasks {
		if t.Status.Active() && t.Elsewhere == "" && !proc.Alive(t.Supervisor) {
			// It may have written its last word since the record was read.
			l.lost[t.Supervisor], lost = true, true
			l.tasks.Reload(l.TaskPath(t.Seq))
		}
	}
	if lost {
		l.derive()
	}
	return changed || lost
}

func (l *Ledger) derive() {
	tasks, taskFaults := l.tasks.All()
	groups, groupFaults := l.groups.All()
	slices.SortFunc(tasks, func(a, b *board.Task) int { return cmp.Compare(a.Seq, b.Seq) })
	for i, t := range tasks {
		t.Elsewhere = proc.Elsewhere(t.Machine)
		if t.Status.Active() && t.Elsewhere == "" && l.lost[t.Supervisor] {
			cut := *t
			cut.Status, cut.Error, cut.EndedAt = board.TaskInterrupted, "its supervisor was lost", t.UpdatedAt
			tasks[i] = &cut
		}
	}
	l.Tasks, l.Groups, l.Faults = tasks, board.TaskGroups(groups, tasks), slices.Concat(taskFaults, groupFaults)
}

// Task returns a task, or nil.
func (l *Ledger) Task(seq int) *board.Task {
	if i, found := slices.BinarySearchFunc(l.Tasks, seq, func(t *board.Task, seq int) int { return t.Seq - seq }); found {
		return l.Tasks[i]
	}
	return nil
}

// Group returns a group, or nil.
func (l *Ledger) Group(id string) *board.TaskGroup {
	if i := slices.IndexFunc(l.Groups, func(g *board.TaskGroup) bool { return g.ID == id }); i >= 0 {
		return l.Groups[i]
	}
	return nil
}

// Resting reports whether nothing runs or waits, and nothing has changed since a time.
func (l *Ledger) Resting(since time.Time) bool {
	return !slices.ContainsFunc(l.Tasks, func(t *board.Task) bool { return t.Status.Active() || t.UpdatedAt.After(since) }) &&
		!slices.ContainsFunc(l.Groups, func(g *board.TaskGroup) bool { return g.Status == board.GroupWaiting || g.UpdatedAt.After(since) })
}

// Change runs a change under the ledger's lock, with the ledger up to date before and after.
func (l *Ledger) Change(change func() error) error {
	unlock, err := lockFile(l.path("lock"), ledgerWait)
	if err != nil {
		return err
	}
	defer unlock()
	l.Refresh()
	defer l.Refresh()
	return change()
}

// Next returns the Seq and id for a new task. It never reuses those of one whose record was moved away.
func (l *Ledger) Next() (seq int, id string) {
	if len(l.Tasks) > 0 {
		seq = l.Tasks[len(l.Tasks)-1].Seq
	}
	for _, g := range l.Groups {
		seq = max(seq, g.After)
	}
	for seq++; disk.Stat(l.path("files", strconv.Itoa(seq))).Exists(); {
		seq++
	}
	return seq, fmt.Sprintf("task-%s-%d", l.Key, seq)
}

// SaveTask commits a task.
func (l *Ledger) SaveTask(t *board.Task) error { return save(l, l.TaskPath(t.Seq), t) }

// SaveGroup commits an update of a group.
func (l *Ledger) SaveGroup(g *board.GroupRecord) error {
	return save(l, l.path("groups", Key(g.ID)+extension), g)
}

func save[T any](l *Ledger, path string, record *T) error {
	data, err := json.Marshal(envelope[T]{version, record})
	if err == nil {
		err = l.writeSynced(path, data)
	}
	if err == nil {
		// The record is committed. Without the mark, watchers only learn of it later.
		_ = Write(l.store, l.store.Path(Active, l.Key), &Mark{l.Key})
	}
	return err
}

// SideFile returns the path of a task's "prompt" or "result".
func (l *Ledger) SideFile(seq int, name string) string {
	return l.path("files", strconv.Itoa(seq), name)
}

// SaveSideFile writes a task's "prompt" or "result".
func (l *Ledger) SaveSideFile(seq int, name, text string) error {
	return l.writeSynced(l.SideFile(seq, name), []byte(text))
}

// writeSynced syncs the file and every folder that may have been made for it.
func (l *Ledger) writeSynced(path string, data []byte) error {
	dir := filepath.Dir(path)
	top := dir
	if !disk.Stat(dir).Exists() {
		top = filepath.Dir(l.store.Root)
	}
	err := inDir(dir, func() error { return renameio.WriteFile(path, data, 0o600, renameio.WithTempDir(dir)) })
	for ; err == nil; dir = filepath.Dir(dir) {
		var f *os.File
		if f, err = os.Open(dir); err == nil {
			err = errors.Join(f.Sync(), f.Close())
		}
		if dir == top {
			break
		}
	}
	return err
}

// Output returns the path of a task's raw output.
func (s Store) Output(taskID string) string { return filepath.Join(s.Dir(Outputs), taskID) }
