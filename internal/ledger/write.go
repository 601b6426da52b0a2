package ledger

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"reflect"
	"strconv"
	"strings"
	"time"

	"muster/internal/disk"
	"muster/internal/session"
	"muster/internal/store"
)

// Change runs a change under the ledger's lock, with the ledger up to date before and after.
func (l *Ledger) Change(change func() error) error {
	unlock, err := store.LockFile(l.path("lock"), store.LongWait)
	if err != nil {
		return err
	}
	defer unlock()
	l.locked = true
	defer func() { l.locked = false }()
	l.Refresh()
	defer l.Refresh()
	return change()
}

// Next returns the Seq and id for a new task. It never reuses the Seq of one whose record was moved away.
// The id's random ending keeps it apart even from those of a state directory that was deleted.
func (l *Ledger) Next() (seq int, id string) {
	seq = l.index().last + 1
	for l.inUse(seq) {
		seq++
	}
	return seq, fmt.Sprintf("task-%s-%d-%s", l.Key, seq, strings.ToLower(rand.Text()[:6]))
}

// SaveTask commits a task.
func (l *Ledger) SaveTask(t *Task) error {
	err := save(l, l.TaskPath(t.Seq), t)
	if err == nil && l.indexed != nil {
		l.index() // The record's group is then known, should it be damaged later.
	}
	if err == nil && (!t.Status.Active() || t.IsQuiet()) {
		announceEnding(l.store, l.Key)
	}
	return err
}

// ErrRecordGone means that a task's record was removed while it was in use.
var ErrRecordGone = errors.New("the task's record has gone")

// Amend takes the lock and rewrites a task's record, unless the edit changes nothing.
func (l *Ledger) Amend(seq int, edit func(*Task)) error { return l.amend(seq, edit, l.SaveTask) }

// AmendProgress is Amend for what a running child shows, which is often, and which a crash of the machine may undo.
func (l *Ledger) AmendProgress(seq int, edit func(*Task)) error {
	return l.amend(seq, edit, func(t *Task) error {
		defer announce(l.store, l.Key)
		return store.WriteWhole(l.store, l.TaskPath(seq), t)
	})
}

func (l *Ledger) amend(seq int, edit func(*Task), save func(*Task) error) error {
	return l.Change(func() error {
		was := l.Task(seq)
		if was == nil {
			return ErrRecordGone
		}
		t := *was
		edit(&t)
		if reflect.DeepEqual(&t, was) {
			return nil
		}
		return save(&t)
	})
}

// SaveGroup commits an update of a group.
func (l *Ledger) SaveGroup(g *GroupRecord) error {
	return save(l, l.groupPath(g.ID), g)
}

func save[T any](l *Ledger, path string, record *T) error {
	if err := store.WriteDurably(l.store, path, record); err != nil {
		return err
	}
	announce(l.store, l.Key)
	return nil
}

// announce tells watchers that a ledger has changed.
func announce(s store.Store, key string) {
	_ = store.Write(s, s.Path(store.Active, key), &Mark{key}) // Without the mark, they only learn of it later.
}

// LatestEnding names the record in store.Endings that is rewritten whenever a task ends, or falls silent.
const LatestEnding = "latest"

// announceEnding stirs the folder Endings, for watchers that have no use for a task's progress.
func announceEnding(s store.Store, key string) {
	_ = store.Write(s, s.Path(store.Endings, LatestEnding), &Mark{key}) // Without the mark, they only learn of it later.
}

// SideFile returns the path of a task's "prompt" or "result".
func (l *Ledger) SideFile(seq int, name string) string {
	return l.path("files", strconv.Itoa(seq), name)
}

// The names of a task's side files.
const (
	PromptFile = "prompt"
	ResultFile = "result"
)

// SaveSideFile writes a task's "prompt" or "result".
func (l *Ledger) SaveSideFile(seq int, name, text string) error {
	return l.store.WriteFileDurably(l.SideFile(seq, name), []byte(text))
}

// ShortResult returns a task's answer or, if that has more than so many bytes, its start and its end, where a verdict stands.
func (l *Ledger) ShortResult(seq, most int) (result string, cut bool, err error) {
	file, err := os.Open(l.SideFile(seq, ResultFile))
	if err != nil {
		return "", false, err
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, int64(most)+1))
	if err != nil || len(start) <= most {
		return string(start), false, err
	}
	const gap = " … "
	half := (most - len(gap)) / 2
	if _, err := file.Seek(-int64(half), io.SeekEnd); err != nil {
		return "", false, err
	}
	end, err := io.ReadAll(file)
	// A cut may fall within a character.
	return strings.ToValidUTF8(string(start[:half])+gap+string(end), ""), true, err
}

// RewriteTasks commits changes to tasks that the ledger has, at far less cost than SaveTask for each.
// One that cannot be written stays as it was, and keeps no other back. The caller holds the lock.
// Unlike SaveTask it announces no ending, since a cancel wakes nobody.
func (l *Ledger) RewriteTasks(tasks []*Task) error {
	if len(tasks) == 0 {
		return nil
	}
	byPath := map[string]*Task{}
	for _, t := range tasks {
		byPath[l.TaskPath(t.Seq)] = t
	}
	defer announce(l.store, l.Key)
	return store.WriteAllDurably(l.path("tasks"), byPath)
}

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
func (l *Ledger) lastAlive(t *Task) time.Time {
	return session.Latest(t.UpdatedAt, disk.Stat(l.SideFile(t.Seq, aliveFile)).Time())
}
