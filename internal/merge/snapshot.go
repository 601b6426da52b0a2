package merge

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// snapshot returns a tree of the working tree as it is. Of the files that git does not
// track, it has those that can matter to theirs, whether or not they are ignored.
func (b bench) snapshot(theirs []change) (string, error) {
	files := newListing(b.ours.Top())
	paths, notOnDisk, err := b.distrustIndex(files)
	if err != nil {
		return "", err
	}
	// Only the index could show such a deletion.
	unseen := pathsWhere(theirs, func(c change) bool { return c.deletes() && !c.isSubmodule() && notOnDisk[c.path] })
	if err := conflict(unseen, "would be deleted outside this sparse checkout"); err != nil {
		return "", err
	}
	question := []string{"ls-files", "-z", "--modified"}
	if slices.ContainsFunc(theirs, func(c change) bool { return !c.adds() && !files.isFile(c.path) }) {
		// The user may have renamed it without telling git.
		question = append(question, "--others", "--exclude-standard")
	}
	changed, err := b.ours.List(question...)
	if err != nil {
		return "", err
	}
	var present, absent []string
	for _, path := range slices.Concat(paths, changed, pathsOf(theirs)) {
		switch {
		case notOnDisk[path], strings.HasSuffix(path, "/"):
		case files.isFile(path):
			present = append(present, path)
		default:
			absent = append(absent, path)
		}
	}
	if err := b.ours.Feed(absent, "update-index", "--force-remove", "-z", "--stdin"); err != nil {
		return "", err
	}
	if err := b.ours.Feed(present, "update-index", "--add", "--replace", "-z", "--stdin"); err != nil {
		return "", err
	}
	return b.ours.Text("write-tree")
}

// copyIndex keeps the index's time, by which git knows the entries that are too new to trust.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(to, data, 0o600), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

// distrustIndex clears the marks by which git overlooks a file's edits: assume-unchanged and skip-worktree.
// It returns the paths that had one or are unmerged, and those for which the index alone speaks:
// submodules, and what a sparse checkout leaves out.
func (b bench) distrustIndex(files listing) (paths []string, notOnDisk map[string]bool, err error) {
	entries, err := b.ours.List("ls-files", "-z", "-v", "--stage")
	if err != nil {
		return nil, nil, err
	}
	notOnDisk = map[string]bool{}
	var unmarked []string
	for _, tagged := range entries {
		tag, entry, _ := strings.Cut(tagged, " ")
		_, path, _ := strings.Cut(entry, "\t")
		switch {
		case strings.HasPrefix(entry, modeSubmodule), strings.EqualFold(tag, "S") && !files.isFile(path):
			notOnDisk[path] = true
		case tag == "H":
		default:
			unmarked = append(unmarked, entry)
			paths = append(paths, path)
		}
	}
	err = b.ours.Feed(unmarked, "update-index", "-z", "--index-info")
	return paths, notOnDisk, err
}

// listing says what a working tree holds, without following links. It compares
// names exactly, so that a rename from a to A is seen as one on any file system.
type listing struct {
	top     string
	folders map[string]map[string]fs.FileMode
}

func newListing(top string) listing {
	return listing{top: top, folders: map[string]map[string]fs.FileMode{}}
}

func (l listing) kind(path string) (kind fs.FileMode, exists bool) {
	if path == "." {
		return fs.ModeDir, true
	}
	dir := filepath.Dir(path)
	if l.folders[dir] == nil {
		l.folders[dir] = l.read(dir)
	}
	kind, exists = l.folders[dir][filepath.Base(path)]
	return kind, exists
}

func (l listing) read(dir string) map[string]fs.FileMode {
	kinds := map[string]fs.FileMode{}
	if kind, _ := l.kind(dir); kind.IsDir() {
		entries, _ := os.ReadDir(filepath.Join(l.top, dir))
		for _, entry := range entries {
			kinds[entry.Name()] = entry.Type()
		}
	}
	return kinds
}

// isFile reports whether path is something that git can track: a plain file or a link.
func (l listing) isFile(path string) bool {
	kind, exists := l.kind(path)
	return exists && (kind.IsRegular() || kind == fs.ModeSymlink)
}
