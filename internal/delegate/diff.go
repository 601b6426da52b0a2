package delegate

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"muster/internal/delegate/run"
	"muster/internal/ledger"
	"muster/internal/text"
	"muster/internal/worktree"
)

// mostFiles bounds the list of a diff's files.
const mostFiles = 100

// DiffOptions choose a part of a diff.
type DiffOptions struct {
	Paths  []string `json:"paths,omitempty"`
	Offset int      `json:"offset,omitempty"`
}

// DiffReport is a page of a task's work.
type DiffReport struct {
	// Files is set on the first page.
	Files []worktree.FileSize `json:"files"`
	Patch string              `json:"patch"`
	// More means that the patch goes on, from the offset Next.
	More  bool     `json:"more"`
	Next  int      `json:"nextOffset,omitempty"`
	Notes []string `json:"notes,omitempty"`
}

func (DiffReport) endedTasks() []string { return nil }

// WorktreeTask returns the id of the task in whose worktree the caller runs.
func (c Caller) WorktreeTask() (string, error) {
	if c.task == nil || run.HostOf(c.task) == "" {
		return "", errors.New("name a task: only a child in a task's worktree can leave that out")
	}
	return run.HostOf(c.task), nil
}

// diffOf returns a task's worktree, and what was done with git there.
func (s Service) diffOf(id string, paths []string) (w worktree.Worktree, events []string, err error) {
	if i := slices.IndexFunc(paths, func(path string) bool { return !filepath.IsLocal(path) }); i >= 0 {
		return w, nil, fmt.Errorf("%q is not a path from the top of the worktree", text.Line(paths[i]))
	}
	l, t, err := ledger.Find(s.Store, id)
	if err != nil {
		return w, nil, err
	}
	if t.Worktree == "" {
		return w, nil, noWorktree(t)
	}
	w, err = run.WorktreeOf(run.LastCommitted(l, t))
	return w, ledger.WorkEvents(t, l.InWorktree(t)), err
}

// Diff writes a task's own work, as a patch for `git apply` or, within limits, for a person. It commits nothing.
// The notes say what the patch lacks.
func (s Service) Diff(id string, out io.Writer, forPerson bool, paths ...string) (notes []string, err error) {
	w, events, err := s.diffOf(id, paths)
	if err != nil {
		return nil, err
	}
	write := w.Patch
	if forPerson {
		write = w.Review
	}
	notes, err = write(out, paths...)
	return append(notes, events...), err
}

// DiffPage is Diff for a model, in pages that no client cuts.
func (s Service) DiffPage(id string, o DiffOptions) (DiffReport, error) {
	if o.Offset < 0 {
		return DiffReport{}, errors.New("offset is negative")
	}
	paths := slices.DeleteFunc(o.Paths, func(path string) bool { return path == "" })
	w, events, err := s.diffOf(id, paths)
	if err != nil {
		return DiffReport{}, err
	}
	p := &page{skip: o.Offset}
	files, notes, err := w.Summary(p, paths...)
	if err != nil && !p.isFull() {
		return DiffReport{}, err
	}
	r := DiffReport{Files: []worktree.FileSize{}, More: p.isFull()}
	shown := p.whole()
	r.Patch = strings.ToValidUTF8(string(shown), "\ufffd")
	if r.More {
		r.Next = o.Offset + len(shown)
	}
	if o.Offset > 0 {
		return r, nil
	}
	r.Files = append(r.Files, files[:min(len(files), mostFiles)]...)
	r.Notes = slices.Concat(notes, events)
	if len(files) > mostFiles {
		r.Notes = append(r.Notes, fmt.Sprintf("%d more files have changed. Name folders in paths to list them.", len(files)-mostFiles))
	}
	return r, nil
}

// page keeps what is written to it from an offset on, and fails once it has more than fits.
type page struct {
	skip int
	data []byte
}

func (p *page) Write(data []byte) (int, error) {
	skipped := min(p.skip, len(data))
	p.skip -= skipped
	p.data = append(p.data, data[skipped:]...)
	if p.isFull() {
		return 0, io.ErrShortWrite
	}
	return len(data), nil
}

func (p *page) isFull() bool { return len(p.data) > longResult }

// whole returns what fits, up to the end of a line or, in a very long one, of a character.
func (p *page) whole() []byte {
	if !p.isFull() {
		return p.data
	}
	if end := bytes.LastIndexByte(p.data[:longResult], '\n'); end >= 0 {
		return p.data[:end+1]
	}
	end := longResult
	for end > longResult-utf8.UTFMax && !utf8.RuneStart(p.data[end]) {
		end--
	}
	return p.data[:end]
}
