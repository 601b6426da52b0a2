package store

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"muster/internal/disk"
	"muster/internal/ledger"
)

// ledgerWait is far longer than any change holds a ledger, even behind dozens of others.
const ledgerWait = 40 * time.Second

// Change runs a change under the ledger's lock, with the ledger up to date before and after.
func (l *Ledger) Change(change func() error) error {
	unlock, err := lockFile(l.path("lock"), ledgerWait)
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
func (l *Ledger) SaveTask(t *ledger.Task) error {
	err := save(l, l.TaskPath(t.Seq), t)
	if err == nil && l.indexed != nil {
		l.index() // The record's group is then known, should it be damaged later.
	}
	if err == nil && !t.Status.Active() {
		l.store.announceEnding(l.Key)
	}
	return err
}

// SaveGroup commits an update of a group.
func (l *Ledger) SaveGroup(g *ledger.GroupRecord) error {
	return save(l, l.groupPath(g.ID), g)
}

func save[T any](l *Ledger, path string, record *T) error {
	data, err := encode(record)
	if err != nil {
		return err
	}
	if err := l.writeSynced(path, data); err != nil {
		return err
	}
	l.store.announce(l.Key)
	return nil
}

// announce tells watchers that a ledger has changed.
func (s Store) announce(key string) {
	_ = Write(s, s.Path(Active, key), &Mark{key}) // Without the mark, they only learn of it later.
}

// announceEnding stirs the folder Endings, for watchers that have no use for a task's progress.
func (s Store) announceEnding(key string) {
	_ = Write(s, s.Path(Endings, "latest"), &Mark{key}) // Without the mark, they only learn of it later.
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
	return l.writeSynced(l.SideFile(seq, name), []byte(text))
}

// writeSynced syncs the file and every folder that may have been made for it.
func (l *Ledger) writeSynced(path string, data []byte) error {
	dir := filepath.Dir(path)
	highest := dir
	if !disk.Stat(dir).Exists() {
		highest = filepath.Dir(l.store.Root)
	}
	err := inDir(dir, func() error { return renameio.WriteFile(path, data, 0o600, renameio.WithTempDir(dir)) })
	if err != nil {
		return err
	}
	for ; dir != highest; dir = filepath.Dir(dir) {
		if err := syncPath(dir); err != nil {
			return err
		}
	}
	return syncPath(highest)
}

func syncPath(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}
