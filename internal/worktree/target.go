package worktree

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/disk"
	"muster/internal/git"
	"muster/internal/text"
)

// Target is a working tree to merge into.
type Target struct {
	Top string
	// Dir is where the caller works. It stays even if the merge empties it.
	Dir string
	// Scratch is a folder outside Top that lasts from one merge to the next. The caller lets one merge use it at a time.
	Scratch string
	// Allow, if set, is shown the paths that would change, and can refuse them.
	Allow func(paths []string) error
}

// checkReady refuses a place where `git merge` would refuse whatever it was given.
func (t Target) checkReady() error {
	r := git.At(t.Top)
	top := text.Line(t.Top)
	if inside, err := r.Text("rev-parse", "--is-inside-work-tree"); err != nil || inside != "true" {
		return cmp.Or(err, fmt.Errorf("%s is not a working tree; apply from one of this repository's", top))
	}
	if op := operationIn(r, git.DirOf(t.Top)); op != "" {
		return fmt.Errorf("a `git %s` is unfinished in %s; finish or abort it first", op, top)
	}
	conflicts, err := unmerged(r)
	if len(conflicts) > 0 {
		return fmt.Errorf("%s has unresolved conflicts in %s; resolve them first", top, Named(merged{conflicts: conflicts}.paths()))
	}
	return err
}

func (t Target) workDir() string { return filepath.Join(t.Scratch, "work") }

// tidy leaves the scratch folder only if it holds a journal.
func (t Target) tidy() {
	_ = os.RemoveAll(t.workDir())
	_ = os.Remove(t.Scratch)
}

// view is a target as it was at one moment. What git writes for it goes to a throw-away store of objects.
type view struct {
	// git has the real working tree, and a copy of its index.
	git    git.Runner
	merger merger
	// head is the commit that is checked out.
	head string
	// tree has the files, and holding the commits that count as their history.
	tree    string
	holding []string
	// theirs is what each of the commits to be merged has changed.
	theirs map[string][]change
	// marked are the files on disk whose edits git overlooks. For those that a sparse checkout leaves out, the index alone speaks.
	marked, notOnDisk map[string]bool
	tracked           map[string]bool
}

// view takes a snapshot of a target, for merges of some of the worktree's commits, and of its predecessors' work.
func (w Worktree) view(k kept, t Target, commits []string, predecessors ...Predecessor) (v view, err error) {
	r := git.At(t.Top)
	objects, index := t.workDir()+"/objects", t.workDir()+"/ours"
	err = errors.Join(
		os.RemoveAll(t.workDir()),
		os.MkdirAll(objects+"/info", 0o700),
		os.WriteFile(objects+"/info/alternates", []byte(w.CommonDir()+"/objects\n"), 0o600),
		copyIndex(git.DirOf(t.Top)+"/index", index))
	if err != nil {
		return v, err
	}
	r = r.WithEnv("GIT_OBJECT_DIRECTORY=" + objects)
	if v.merger, err = newMerger(r, w.CommonDir(), t.Top); err != nil {
		return v, err
	}
	v.git = r.WithEnv("GIT_INDEX_FILE=" + index)
	for _, key := range []string{"core.splitIndex", "core.sparseCheckout", "index.sparse", "core.ignoreStat"} {
		v.git = v.git.WithSetting(key, "false")
	}
	v.head = r.CommitOf("HEAD")
	v.holding = w.notItsWork(k, v.head)
	v.theirs = map[string][]change{}
	var all []change
	for _, commit := range slices.Compact(commits) {
		if v.theirs[commit], err = v.changesUpTo(commit); err != nil {
			return v, err
		}
		all = append(all, v.theirs[commit]...)
	}
	for _, p := range predecessors {
		own, err := v.forPredecessor(v.head, p)
		if err != nil {
			return v, err
		}
		for _, commit := range append(surviving(r, p.Applied), p.Tip) {
			changes, err := own.changesUpTo(commit)
			if err != nil {
				return v, err
			}
			all = append(all, changes...)
		}
	}
	if err := refuse(pathsWhere(all, change.entersGitDir), InGitDir); err != nil {
		return v, err
	}
	err = v.snapshot(all)
	return v, err
}

// changesUpTo returns what a commit has changed since it parted from the view's history.
func (v view) changesUpTo(commit string) (all []change, err error) {
	bases, err := v.git.Text(slices.Concat([]string{"merge-base", "--all", commit}, v.holding)...)
	if err != nil {
		return nil, fmt.Errorf("the work shares no history with this working tree, as far as this clone has it: %w", err)
	}
	for base := range strings.FieldsSeq(bases) {
		changes, err := diff(v.git, base, commit)
		if err != nil {
			return nil, err
		}
		all = append(all, changes...)
	}
	return all, nil
}

// hasExactly reports whether each file that a commit has changed is as that commit has it. Then no merge need say so.
func (v view) hasExactly(commit string) bool {
	theirs, known := v.theirs[commit]
	if !known {
		return false
	}
	changed := setOf(pathsOf(theirs))
	differences, err := diff(v.git, v.tree, commit)
	return err == nil && !slices.ContainsFunc(differences, func(c change) bool { return changed[c.path] })
}

// snapshot sets the view's tree. Of the files that git does not track, it has those that can matter to theirs, ignored or not.
func (v *view) snapshot(theirs []change) error {
	paths, err := v.distrustIndex()
	if err != nil {
		return err
	}
	files := newListing(v.git.Dir(), v.tracked)
	edited, err := v.git.List("ls-files", "-z", "--modified")
	if err != nil {
		return err
	}
	paths = slices.Concat(paths, edited, pathsOf(theirs))
	gone := func(path string) bool { return !files.isFile(path) && !v.notOnDisk[path] }
	mayMeetRename := func(c change) bool {
		_, hasFolder := files.kind(filepath.Dir(c.path))
		return c.deletes() || !hasFolder || !c.adds() && gone(c.path)
	}
	if slices.ContainsFunc(edited, gone) || slices.ContainsFunc(theirs, mayMeetRename) {
		// The user may have renamed something without telling git, or have new files in a folder that the work renames.
		untracked, err := v.git.List("ls-files", "-z", "--others", "--exclude-standard")
		if err != nil {
			return err
		}
		isLarge := func(path string) bool { return disk.Stat(filepath.Join(v.git.Dir(), path)).Size > mostUntracked }
		paths = append(paths, slices.DeleteFunc(untracked, isLarge)...)
	}
	var onDisk, absent []string
	for _, path := range slices.Concat(paths, attributesAbove(files, pathsOf(theirs))) {
		switch {
		case v.notOnDisk[path], strings.HasSuffix(path, "/"):
		case files.isFile(path):
			onDisk = append(onDisk, path)
		default:
			absent = append(absent, path)
		}
	}
	if err := v.git.FeedRecords(absent, "update-index", "--force-remove", "-z", "--stdin"); err != nil {
		return err
	}
	if err := v.git.FeedRecords(onDisk, "update-index", "--add", "--replace", "-z", "--stdin"); err != nil {
		return err
	}
	v.tree, err = v.git.Text("write-tree")
	return err
}

// attributesAbove returns the files of attributes that apply to some paths. git obeys one that it does not track, too.
func attributesAbove(files listing, paths []string) (found []string) {
	seen := map[string]bool{}
	for _, path := range paths {
		for dir := filepath.Dir(path); !seen[dir]; dir = filepath.Dir(dir) {
			seen[dir] = true
			if file := filepath.Join(dir, ".gitattributes"); files.isFile(file) {
				found = append(found, file)
			}
		}
	}
	return found
}

// distrustIndex clears the marks by which git overlooks a file's edits, and returns the paths that had one.
func (v *view) distrustIndex() (paths []string, err error) {
	entries, err := v.git.List("ls-files", "-z", "-v", "--stage")
	if err != nil {
		return nil, err
	}
	v.tracked = make(map[string]bool, len(entries))
	for _, entry := range entries {
		_, path, _ := strings.Cut(entry, "\t")
		v.tracked[path] = true
	}
	files := newListing(v.git.Dir(), v.tracked)
	v.notOnDisk = map[string]bool{}
	var unmarked []string
	for _, tagged := range entries {
		tag, entry, _ := strings.Cut(tagged, " ")
		_, path, _ := strings.Cut(entry, "\t")
		switch {
		case strings.HasPrefix(entry, modeSubmodule), strings.EqualFold(tag, "S") && !files.isFile(path):
			v.notOnDisk[path] = true
		case tag == "H":
		default:
			unmarked = append(unmarked, entry)
			paths = append(paths, path)
		}
	}
	v.marked = setOf(paths)
	return paths, v.git.FeedRecords(unmarked, "update-index", "-z", "--index-info")
}
