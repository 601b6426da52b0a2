package worktree

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/disk"
	"muster/internal/git"
)

// Touched lists the paths that matter and have changed, on the branch or on disk: ignored files and those in submodules too.
// A file that a symlink leads to is also tried by the path through that link. One that is as the user has it has not changed.
func (w Worktree) Touched(matters func(path string) bool) ([]string, error) {
	tip := w.BranchTip()
	if !w.hasFiles() {
		work, err := w.workOnBranch()
		if err != nil {
			return nil, err
		}
		committed, err := diff(w.repository(), work.Start, work.Tip)
		return pathsWhere(committed, func(c change) bool { return matters(c.path) }), err
	}
	onDisk, tree, err := w.changedFiles()
	if err != nil {
		return nil, err
	}
	committed, committedErr := diff(w.repository(), w.Base, cmp.Or(tip, w.Base))
	undone, undoneErr := diff(w.repository(), cmp.Or(tip, w.Base), tree)
	differs := setOf(pathsOf(undone))
	onlyOnBranch := pathsWhere(committed, func(c change) bool { return differs[c.path] && matters(c.path) })
	return append(w.thatMatter(onDisk, matters), onlyOnBranch...), errors.Join(committedErr, undoneErr)
}

// TouchedOnDisk is Touched without what only the branch holds.
func (w Worktree) TouchedOnDisk(matters func(path string) bool) ([]string, error) {
	if !w.hasFiles() {
		return nil, nil
	}
	onDisk, _, err := w.changedFiles()
	return w.thatMatter(onDisk, matters), err
}

func (w Worktree) thatMatter(paths []string, matters func(path string) bool) []string {
	paths = slices.DeleteFunc(WithLinks(w.Path, paths), func(path string) bool { return !matters(path) || w.sameAsSource(path) })
	slices.Sort(paths)
	return slices.Compact(paths)
}

// changedFiles returns the paths on disk that may differ from the base, and the tree of a snapshot.
func (w Worktree) changedFiles() (paths []string, tree string, err error) {
	r, err := w.files()
	if err != nil {
		return nil, "", err
	}
	s, err := w.snapshot(r, cmp.Or(r.CommitOf("HEAD"), w.Base))
	if err != nil {
		return nil, "", err
	}
	defer s.drop()
	changes, err := diff(r, w.Base, s.tree)
	if err != nil {
		return nil, "", err
	}
	paths = pathsWhere(changes, not(change.isSubmodule))
	for _, l := range s.left {
		if l.Why == Overlooked {
			paths = append(paths, l.Path)
		}
	}
	// Installed packages bring their authors' settings, which no agent loads.
	others, err := s.git.List("ls-files", "-z", "--others", "--exclude=node_modules/")
	if err != nil {
		return nil, "", err
	}
	for _, path := range slices.DeleteFunc(withoutMountPoints(w.Path, others), git.AllPlacedIn(w.Path, w.GitDir).Has) {
		paths = append(paths, filesBelow(w.Path, path)...)
	}
	submodules, err := submodulesOf(r, s.tree)
	for path := range submodules {
		inside, fault := w.touchedInSubmodule(path)
		err = errors.Join(err, fault)
		paths = append(paths, inside...)
	}
	return paths, s.tree, err
}

// submodule returns the checkout of the submodule at a path, with the commit that the base has for it, if any.
func (w Worktree) submodule(path string) Worktree {
	inner := Worktree{Path: filepath.Join(w.Path, path)}
	inner.GitDir = git.DirOf(inner.Path)
	inner.Base, _ = w.repository().Text("rev-parse", "--verify", "--quiet", w.Base+":"+path)
	if w.Source != "" {
		inner.Source = filepath.Join(w.Source, path)
	}
	return inner
}

func (w Worktree) touchedInSubmodule(path string) ([]string, error) {
	inner := w.submodule(path)
	if !inner.Exists() || inner.repository().CommitOf(inner.Base) == "" {
		return filesBelow(w.Path, path), nil
	}
	paths, _, err := inner.changedFiles()
	for i := range paths {
		paths[i] = filepath.Join(path, paths[i])
	}
	return paths, err
}

// changedSubmodules returns those of a tree's submodules whose files have changed.
func (w Worktree) changedSubmodules(tree string) (changed []string, err error) {
	if !present(filepath.Join(w.Path, ".gitmodules")) {
		return nil, nil
	}
	submodules, err := submodulesOf(w.repository(), tree)
	for path := range submodules {
		touched, fault := w.touchedInSubmodule(path)
		if err = errors.Join(err, fault); len(touched) > 0 {
			changed = append(changed, path+"/")
		}
	}
	return changed, err
}

// submodulesOf returns the commit of each submodule in a tree, by its path.
func submodulesOf(r git.Runner, tree string) (map[string]string, error) {
	entries, err := r.List("ls-tree", "-r", "-z", tree)
	commits := map[string]string{}
	for _, entry := range entries {
		if rest, ok := strings.CutPrefix(entry, modeSubmodule+" commit "); ok {
			commit, path, _ := strings.Cut(rest, "\t")
			commits[path] = commit
		}
	}
	return commits, err
}

// walkFiles visits all but folders at or below a path, by their paths from top. It follows no link.
func walkFiles(top, path string, visit func(path string, entry fs.DirEntry)) {
	_ = filepath.WalkDir(filepath.Join(top, path), func(found string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			// What muster cannot read, no agent can load.
		case !entry.IsDir():
			below, _ := filepath.Rel(top, found)
			visit(below, entry)
		case entry.Name() == ".git" || entry.Name() == "node_modules":
			return filepath.SkipDir
		}
		return nil
	})
}

func filesBelow(top, path string) (paths []string) {
	walkFiles(top, path, func(path string, _ fs.DirEntry) { paths = append(paths, path) })
	return paths
}

// WithLinks adds to some paths in the checkout at top those by which its symlinks lead to them, or through them.
func WithLinks(top string, paths []string) []string {
	top = disk.Resolve(top)
	linksTo := map[string][]string{}
	// passing holds the links whose way leads through a path, which matters when that path is itself a link.
	passing := map[string][]string{}
	walkFiles(top, ".", func(link string, entry fs.DirEntry) {
		if entry.Type() != fs.ModeSymlink {
			return
		}
		at := filepath.Join(top, link)
		next, _ := os.Readlink(at)
		if !filepath.IsAbs(next) {
			next = filepath.Join(filepath.Dir(at), next)
		}
		for _, target := range []string{next, disk.Resolve(at)} {
			below, _ := filepath.Rel(top, target)
			if !filepath.IsLocal(below) {
				continue
			}
			linksTo[below] = append(linksTo[below], link)
			for above := filepath.Dir(below); above != "."; above = filepath.Dir(above) {
				passing[above] = append(passing[above], link)
			}
		}
	})
	all := slices.Clone(paths)
	for _, path := range paths {
		// Each link is taken once for a path, since links can form a ring.
		taken := map[string]bool{}
		for queue := append([]string{path}, passing[path]...); len(queue) > 0; queue = queue[1:] {
			all = append(all, queue[0])
			for above := queue[0]; ; above = filepath.Dir(above) {
				rest, _ := filepath.Rel(above, queue[0])
				for _, link := range linksTo[above] {
					if !taken[link] {
						taken[link] = true
						queue = append(queue, filepath.Join(link, rest))
					}
				}
				if above == "." {
					break
				}
			}
		}
	}
	return all
}
