package git

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/disk"
)

// Touched lists the paths that may differ from the base, on the branch or on disk: ignored files and those in submodules too.
// A file that a symlink leads to is also listed by the path through that link.
func (w Worktree) Touched() ([]string, error) {
	var paths []string
	if r := w.repository(); r.commitOf(w.ref()) != "" {
		committed, err := r.list("diff-tree", "-r", "-z", "--name-only", w.Base, w.ref())
		if err != nil {
			return nil, err
		}
		paths = committed
	}
	if !w.Exists() {
		return paths, nil
	}
	return w.withChangedFiles(paths)
}

// TouchedOnDisk is Touched without what only the branch holds.
func (w Worktree) TouchedOnDisk() ([]string, error) { return w.withChangedFiles(nil) }

func (w Worktree) withChangedFiles(paths []string) ([]string, error) {
	onDisk, err := w.changedFiles()
	if err != nil {
		return nil, err
	}
	paths = throughLinks(disk.Resolve(w.Path), append(paths, onDisk...))
	slices.Sort(paths)
	return slices.Compact(paths), nil
}

func (w Worktree) changedFiles() ([]string, error) {
	r, err := w.files()
	if err != nil {
		return nil, err
	}
	index, tree, err := w.snapshot(r, w.Base)
	if err != nil {
		return nil, err
	}
	defer dropIndex(index)
	paths, err := r.list("diff-tree", "-r", "-z", "--name-only", w.Base, tree)
	if err != nil {
		return nil, err
	}
	r = r.withEnv("GIT_INDEX_FILE=" + index)
	overlooked, err := r.overlooked()
	if err != nil {
		return nil, err
	}
	paths = append(paths, overlooked...)
	// Installed packages bring their authors' settings, which no agent loads.
	others, err := r.list("ls-files", "-z", "--others", "--exclude=node_modules/")
	if err != nil {
		return nil, err
	}
	for _, path := range withoutMountPoints(w.Path, others) {
		paths = append(paths, filesBelow(w.Path, path)...)
	}
	submodules, err := r.submodules(tree)
	for path := range submodules {
		inside, fault := w.touchedInSubmodule(r, path)
		err = errors.Join(err, fault)
		paths = append(paths, inside...)
	}
	return paths, err
}

func (w Worktree) touchedInSubmodule(r runner, path string) ([]string, error) {
	inner := Worktree{Path: filepath.Join(w.Path, path)}
	inner.GitDir = gitDirOf(inner.Path)
	inner.Base, _ = r.text("rev-parse", "--verify", "--quiet", w.Base+":"+path)
	if !inner.Exists() || inner.repository().commitOf(cmp.Or(inner.Base, "none")) == "" {
		return filesBelow(w.Path, path), nil
	}
	paths, err := inner.changedFiles()
	for i := range paths {
		paths[i] = filepath.Join(path, paths[i])
	}
	return paths, err
}

// submodules returns the commit of each submodule in a tree, by its path.
func (r runner) submodules(tree string) (map[string]string, error) {
	entries, err := r.list("ls-tree", "-r", "-z", tree)
	commits := map[string]string{}
	for _, entry := range entries {
		if rest, ok := strings.CutPrefix(entry, "160000 commit "); ok {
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

// WithLinks adds to paths in the checkout at top those by which its symlinks lead to them.
func WithLinks(top string, paths []string) []string {
	return throughLinks(disk.Resolve(top), paths)
}

// throughLinks adds, for each symlink that leads to one of the paths or through it, the path by way of that link.
func throughLinks(top string, paths []string) []string {
	linksTo := map[string][]string{}
	// passing holds the links whose way leads through a path, which matters when that path is itself a link.
	passing := map[string][]string{}
	walkFiles(top, ".", func(link string, entry fs.DirEntry) {
		if entry.Type() != fs.ModeSymlink {
			return
		}
		at := filepath.Join(top, link)
		next, _ := os.Readlink(at)
		for _, target := range []string{resolveFrom(filepath.Dir(at), next), disk.Resolve(at)} {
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
