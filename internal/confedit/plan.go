// Package confedit edits other programs' JSON, TOML and text files in place.
// Every byte that a change does not concern stays, and taking out what was
// added gives the old file back.
//
// Plan.EditJSON, EditText and EditFile each work out an Edit, which the caller
// shows with Diff or makes with Apply. Node changes JSON, TOML changes TOML, and
// MarkedLines adds lines to any text.
package confedit

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/aymanbagabas/go-udiff"
	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"

	"muster/internal/disk"
	"muster/internal/store"
)

// MaxSize is above the largest settings file that people report.
const MaxSize = 256 << 20

// Plan is a change to files, worked out in full before any is touched.
type Plan struct {
	// Store keeps the receipts, which remember what was empty before an edit.
	Store store.Store
	Edits []Edit
}

// Edit is the change to one file. Nil content means that there is no file.
type Edit struct {
	Path string

	before, after []byte
	change        func(content []byte, r *receipt) ([]byte, error)
	locked        bool
	store         store.Store
	receipt       receipt
}

// Read returns a file's content, or nil if there is no file.
func Read(path string) ([]byte, error) {
	content, err := disk.ReadFile(path, MaxSize)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return content, err
}

func isLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}

// EditFile adds to the plan what change makes of a file, if that is anything new.
func (p *Plan) EditFile(path string, change func(content []byte) ([]byte, error)) error {
	return p.edit(path, false, func(content []byte, _ *receipt) ([]byte, error) { return change(content) })
}

func (p *Plan) edit(path string, locked bool, change func([]byte, *receipt) ([]byte, error)) error {
	e := Edit{Path: path, change: change, locked: locked, store: p.Store}
	if err := e.prepare(); err != nil {
		return err
	}
	if !bytes.Equal(e.before, e.after) {
		p.Edits = append(p.Edits, e)
	}
	return nil
}

// prepare reads the file and works out what becomes of it.
func (e *Edit) prepare() (err error) {
	e.before, err = Read(e.Path)
	if err != nil {
		return err
	}
	e.loadReceipt()
	e.after, err = e.change(e.before, &e.receipt)
	if err != nil {
		return fmt.Errorf("%s: %w; nothing was changed", e.Path, err)
	}
	return nil
}

// Diff shows the edit with no context lines, which could hold the user's keys.
func (e Edit) Diff() string {
	before := string(e.before)
	diff, _ := udiff.ToUnified(e.Path, e.Path, before, udiff.Lines(before, string(e.after)), 0)
	return diff
}

// Verb says in a word what the edit does.
func (e Edit) Verb() string {
	switch {
	case e.before == nil:
		return "created"
	case e.after == nil:
		return "removed"
	}
	return "changed"
}

// Apply makes the edit atomically. A link stays a link, and a file keeps its mode. A file that has a lock is
// read again under it; any other is refused if it has changed since the plan was made.
func (e Edit) Apply() error {
	target := disk.Resolve(e.Path)
	if isReadOnly(target) {
		return fmt.Errorf("%s is read-only; make this change where you manage it:\n%s", target, e.Diff())
	}
	if e.locked {
		unlock, err := lock(e.Path+".lock", lockWait)
		if err != nil {
			return err
		}
		defer unlock()
		if err := e.prepare(); err != nil {
			return err
		}
		if bytes.Equal(e.before, e.after) {
			return nil
		}
	}
	current, _ := Read(target)
	if !bytes.Equal(current, e.before) {
		return fmt.Errorf("%s changed just now; run the command again", e.Path)
	}
	if err := e.write(target); err != nil {
		return fmt.Errorf("%w; the change to make is:\n%s", err, e.Diff())
	}
	return e.saveReceipt()
}

// isReadOnly goes by the mode too, since root may write any file.
func isReadOnly(path string) bool {
	info, err := os.Stat(path)
	if err != nil {
		return false
	}
	return info.Mode()&0o200 == 0 || unix.Access(path, unix.W_OK) != nil
}

func (e Edit) write(target string) error {
	if e.after == nil {
		return os.Remove(target)
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(target, e.after, 0o600, renameio.WithTempDir(filepath.Dir(target)))
}

// receipt remembers what was there, but empty, before something was put in it.
// Any other container or file goes once it has been emptied.
type receipt struct {
	// Empty lists JSON containers by their keys, joined with slashes.
	Empty []string `json:"empty"`
	// Blank is the content of a file that held nothing but space.
	Blank *string `json:"blank,omitempty"`
}

func (e *Edit) receiptPath() string { return e.store.Path(store.Receipts, store.Key(e.Path)) }

// loadReceipt ignores the receipt of a file that has since been deleted.
func (e *Edit) loadReceipt() {
	e.receipt = receipt{}
	kept, err := store.Read[receipt](e.receiptPath())
	if err == nil && e.before != nil {
		e.receipt = *kept
	}
}

func (e *Edit) saveReceipt() error {
	if len(e.receipt.Empty) == 0 && e.receipt.Blank == nil {
		_ = os.Remove(e.receiptPath()) // Usually there is none.
		return nil
	}
	e.receipt.Empty = slices.Compact(slices.Sorted(slices.Values(e.receipt.Empty)))
	return store.Write(e.store, e.receiptPath(), &e.receipt)
}
