// Package setup connects muster to the agents and to tmux by editing their
// configuration, and checks the result. It changes only what it adds.
package setup

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/aymanbagabas/go-udiff"
	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"

	"muster/internal/disk"
)

// maxConfig is above the largest .claude.json that people report.
const maxConfig = 256 << 20

// Plan is a change to configuration, worked out in full before any file is touched.
type Plan struct {
	Edits []Edit
	// Notes are what the user must know or do.
	Notes []string
	// Then, if set, is what remains to do once the files have changed.
	Then func() (notes []string, err error)
}

// Edit is the change to one file. Nil content means that there is no file.
type Edit struct {
	Path          string
	before, after []byte
	// then runs once the file has been changed.
	then func() error
}

// edit adds to the plan what change makes of a file, if that is anything new.
func (p *Plan) edit(path string, change func(content []byte) ([]byte, error)) error {
	before, err := disk.ReadFile(path, maxConfig)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// hujson edits the bytes that it is given.
	after, err := change(bytes.Clone(before))
	if err != nil {
		return fmt.Errorf("%s: %w; nothing was changed", path, err)
	}
	if !bytes.Equal(before, after) {
		p.Edits = append(p.Edits, Edit{Path: path, before: before, after: after})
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

// Apply makes the edit atomically. A link stays a link, and a file keeps its mode.
func (e Edit) Apply() error {
	target := disk.Resolve(e.Path)
	if info, err := os.Stat(target); err == nil && (info.Mode()&0o200 == 0 || unix.Access(target, unix.W_OK) != nil) {
		return fmt.Errorf("%s is read-only; make this change where you manage it:\n%s", target, e.Diff())
	}
	if now, _ := disk.ReadFile(target, maxConfig); !bytes.Equal(now, e.before) {
		return fmt.Errorf("%s changed just now; run the command again", e.Path)
	}
	if err := e.write(target); err != nil {
		return fmt.Errorf("%w; the change to make is:\n%s", err, e.Diff())
	}
	if e.then != nil {
		return e.then()
	}
	return nil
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
