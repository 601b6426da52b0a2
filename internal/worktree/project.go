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

// longestName leaves room in a file's name for git's own endings.
const longestName = 200

// ErrNoRepository is the error for a folder outside git.
var ErrNoRepository = errors.New("it is not in a git repository")

// Project is a repository as a person works in it.
type Project struct {
	commonDir string
	// folder is what it is known by: its main checkout, or that of a bare layout.
	folder string
	// Source is the checkout from which new worktrees get their ignored files. It is empty if there is none.
	Source string
	// checkouts has the branch of each worktree, by its path. That of a detached one is empty.
	checkouts map[string]string
}

// FindProject returns the repository that holds a folder.
func FindProject(dir string) (Project, error) {
	place := git.Find(dir).Place
	answers, err := git.At(dir).Text("rev-parse", "--is-bare-repository", "--path-format=absolute", "--git-common-dir")
	bare, commonDir, _ := strings.Cut(answers, "\n")
	if place.Repo == "" && bare != "true" {
		return Project{}, ErrNoRepository
	}
	if _, err := git.Version(); err != nil {
		return Project{}, err
	}
	if err != nil {
		return Project{}, err
	}
	p := Project{commonDir: commonDir, folder: git.ProjectOf(commonDir), checkouts: map[string]string{}}
	list, err := p.git().Text("worktree", "list", "--porcelain")
	for i, entry := range strings.Split(list, "\n\n") {
		fields := map[string]string{}
		for line := range strings.Lines(entry) {
			name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
			fields[name] = value
		}
		path := fields["worktree"]
		if i == 0 && path == commonDir && git.DirOf(place.Path) == commonDir && bare != "true" {
			// git does not know where the main checkout is of a submodule, or of a git directory that lies apart.
			path, p.folder = place.Path, place.Path
		}
		if _, isBare := fields["bare"]; !isBare && present(filepath.Join(path, ".git")) {
			p.checkouts[path] = strings.TrimPrefix(fields["branch"], "refs/heads/")
		}
	}
	p.Source = p.findSource(place.Path)
	return p, err
}

func (p Project) git() git.Runner { return git.At(p.commonDir).WithEnv("GIT_DIR=" + p.commonDir) }

// findSource takes the main checkout, else the one that the user is in, else the default branch's.
func (p Project) findSource(here string) string {
	for _, top := range []string{p.folder, here} {
		if _, found := p.checkouts[top]; found {
			return top
		}
	}
	return p.checkoutOf(strings.TrimPrefix(p.defaultBranch(), "refs/heads/"))
}

func (p Project) checkoutOf(branch string) string {
	for path, checkedOut := range p.checkouts {
		if checkedOut == branch && branch != "" {
			return path
		}
	}
	return ""
}

// defaultBranch returns the local one's ref, else a remote's, else HEAD.
func (p Project) defaultBranch() string {
	refs, _ := p.git().DefaultBranches() // HEAD then fails with a better reason.
	return append(refs, "HEAD")[0]
}

// Branches lists the local branches.
func (p Project) Branches() []string {
	names, _ := p.git().Text("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads") // They are only offered.
	return strings.Fields(names)
}

// pathOf returns where the worktree with a name goes.
func (p Project) pathOf(name string) string {
	// git fails if there is no such setting.
	folder, _ := Worktree{GitDir: p.commonDir, Source: p.Source}.settings().Text("config", "--type=path", "muster.worktrees")
	if folder != "" && !filepath.IsAbs(folder) {
		folder = filepath.Join(p.folder, folder)
	}
	return disk.Resolve(filepath.Join(cmp.Or(folder, p.folder+".worktrees"), strings.ReplaceAll(name, "/", "-")))
}

// FreeName numbers a name until, with each of some endings, it is no branch's and no folder's.
func (p Project) FreeName(name string, endings ...string) string {
	taken, _ := branchNames(p.git()) // Open fails the same way.
	for n, free := 2, name; ; n++ {
		clashes := func(ending string) bool {
			return freeName(free+ending, taken) != free+ending || present(p.pathOf(free+ending)) || p.remoteOf(free+ending) != ""
		}
		if !slices.ContainsFunc(endings, clashes) {
			return free
		}
		free = fmt.Sprintf("%s-%d", name, n)
	}
}

// remoteOf returns origin's branch of a name, or "".
func (p Project) remoteOf(name string) string {
	if ref := "refs/remotes/origin/" + name; p.git().CommitOf(ref) != "" {
		return ref
	}
	return ""
}

// Open returns the worktree of the branch with a name, and makes either if need be. A new branch starts at base, as it is
// known in the folder dir, or else at the default branch. undo removes what was made, as long as nothing has run there.
func (p Project) Open(name, base, dir string) (w Worktree, undo func() error, err error) {
	if err := p.checkName(name); err != nil {
		return w, nil, err
	}
	w = Worktree{Path: cmp.Or(p.checkoutOf(name), p.pathOf(name)), Branch: name, Source: p.Source}
	branch, exists := p.checkouts[w.Path]
	entries, unreadable := os.ReadDir(w.Path)
	switch {
	case base != "" && (exists || p.git().CommitOf(w.ref()) != ""):
		return w, nil, fmt.Errorf("%s exists, so it cannot start at %s; choose another name, or give no base to go on with it",
			name, text.Line(base))
	case exists:
		w.Branch, w.GitDir = branch, git.DirOf(w.Path)
		return w, func() error { return nil }, nil
	case len(entries) > 0, unreadable != nil && present(w.Path):
		return w, nil, fmt.Errorf("%s is taken, and is no worktree of this repository; choose another name", text.Line(w.Path))
	}
	undoBranch := func() error { return nil }
	err = w.register(p.commonDir, func(r git.Runner) (func() error, error) {
		// git keeps a deleted worktree's path and branch for it.
		_ = r.Do("worktree", "remove", "--", w.Path)
		if r.CommitOf(w.ref()) != "" {
			return undoBranch, nil
		}
		start, err := p.makeBranch(name, base, dir)
		undoBranch = func() error { return r.Do("update-ref", "-d", w.ref(), start) }
		return undoBranch, err
	})
	return w, func() error {
		return errors.Join(p.git().Do("worktree", "remove", "--force", "--", w.Path), undoBranch())
	}, err
}

// makeBranch returns the commit at which the branch starts. One that origin has follows it.
func (p Project) makeBranch(name, base, dir string) (start string, err error) {
	if remote := p.remoteOf(name); remote != "" && base == "" {
		return p.git().CommitOf(remote), p.git().Do("branch", "--track", "--", name, remote)
	}
	if base == "" {
		if start = p.git().CommitOf(p.defaultBranch()); start == "" {
			return "", errors.New("the repository has no commit for a worktree to start at; commit first, or start the agent here")
		}
	} else if start, err = ResolveCommit(dir, base); err != nil {
		return "", fmt.Errorf("%w; give as base a branch, tag or commit that exists", err)
	}
	return start, p.git().Do("branch", "--no-track", "--", name, start)
}

func (p Project) checkName(name string) error {
	odd := name != text.Line(name) || len(name) > longestName || strings.HasPrefix(name, "-") || name == "HEAD" || name == "@"
	if odd || p.git().Do("check-ref-format", "refs/heads/"+name) != nil {
		return fmt.Errorf("%q cannot name a branch; use letters, digits and dashes", text.Gist(name))
	}
	taken, err := branchNames(p.git())
	if lower := strings.ToLower(name); freeName(lower, taken) != lower && !slices.Contains(p.Branches(), name) {
		return fmt.Errorf("%q clashes with the name of another branch; choose another", name)
	}
	return err
}
