package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/git"
	"muster/internal/text"
)

// Branch is a person's worktree, with what landing or removing it must know.
type Branch struct {
	Worktree
	// Default is the local default branch, or "" if there is none.
	Default string
	// Head is the commit that is checked out. Files is a commit of the files as they lie, but for those that are Left.
	Head, Files string
	Left        []Left
	// IsMain means that it is the main checkout, or the default branch's.
	IsMain bool

	project Project
}

// FindBranch looks at the worktree at top, in which no agent is at work. Its Branch is "" if HEAD is detached.
func FindBranch(top string) (Branch, error) {
	p, err := FindProject(top)
	if err != nil {
		return Branch{}, fmt.Errorf("%s: %w", text.Line(top), err)
	}
	b := Branch{Worktree: Worktree{Path: top, GitDir: git.DirOf(top), Source: p.Source}, project: p}
	r := b.plain()
	b.Branch, _ = r.Text("branch", "--show-current")
	if b.Head = r.CommitOf("HEAD"); b.Head == "" {
		return b, fmt.Errorf("%s has no commit", text.Line(top))
	}
	defaultRef := p.defaultBranch()
	if name, isLocal := strings.CutPrefix(defaultRef, "refs/heads/"); isLocal {
		b.Default = name
	}
	b.IsMain = b.GitDir == b.CommonDir() || b.Branch != "" && b.Branch == b.Default
	if b.Source == top {
		b.Source = b.otherCheckout()
	}
	b.Base, _ = p.git().Text("merge-base", defaultRef, b.Head)
	b.Base = cmp.Or(b.Base, b.Head)
	if b.Files = b.Head; b.Unstarted() {
		return b, nil
	}
	b.refreshIndex()
	b.Files, b.Left, err = b.Freeze(b.Head)
	b.Left = slices.DeleteFunc(b.Left, func(l Left) bool { return l.Why == Link || b.sameAsSource(l.Path) })
	return b, err
}

// refreshIndex does what `git status` would. Until then, each look reads every file that is as new as the index.
func (b Branch) refreshIndex() {
	if r, err := b.files(); err == nil && b.checkedOut() {
		_ = r.Do("update-index", "-q", "--refresh") // It only saves time.
	}
}

// otherCheckout is for a bare layout, where the user's checkout may be taken for this very one. All its files would then count as copies.
func (b Branch) otherCheckout() string {
	if b.IsMain {
		return b.Path
	}
	return b.project.checkoutOf(b.Default)
}

// Uncommitted lists the files that a commit would take.
func (b Branch) Uncommitted() ([]string, error) {
	return b.repository().List("diff-tree", "-r", "-z", "--name-only", b.Head, b.Files)
}

// LeftInWords names what no commit takes, or is "".
func (b Branch) LeftInWords() string { return describeLeft(b.Left) }

// Untracked lists what would go to the trash with the worktree.
func (b Branch) Untracked() ([]string, error) {
	ignored, err := b.Ignored(Work{Left: b.Left})
	for _, l := range b.Left {
		ignored = append(ignored, l.Path)
	}
	return ignored, err
}

// Target returns the checkout of the default branch, or "".
func (b Branch) Target() string { return b.project.checkoutOf(b.Default) }

// CheckSettled refuses a worktree that is in the middle of something.
func (b Branch) CheckSettled() error { return checkSettled(b.Path) }

func checkSettled(top string) error {
	r := git.At(top)
	if op := operationIn(r, git.DirOf(top)); op != "" {
		return fmt.Errorf("a `git %s` is unfinished in %s; finish or abort that first", op, text.Line(top))
	}
	conflicts, err := unmerged(r)
	if len(conflicts) > 0 {
		return fmt.Errorf("%s has unsettled conflicts in %s", text.Line(top), Named(merged{conflicts: conflicts}.paths()))
	}
	return err
}

// Merge is what merging a branch's files into the default branch would give.
type Merge struct {
	// Changes are the files of the default branch that would change, and Commits counts those that it lacks.
	Changes []string
	Commits int
	// Forward means that the default branch has nothing that the worktree lacks.
	Forward bool
}

// TryMerge has git merge the files into the default branch, apart from every checkout. It fails if they cannot land.
func (b Branch) TryMerge() (result Merge, err error) {
	r := b.repository()
	target := r.CommitOf(b.project.defaultBranch())
	marked, err := b.withMarkers(b.Base, b.Files)
	if err != nil || len(marked) > 0 {
		return result, cmp.Or(err, errors.New("there are conflict markers in "+Named(marked)))
	}
	tree := b.Files
	if result.Forward = r.Holds(b.Head, target); !result.Forward {
		m, err := b.merger()
		if err != nil {
			return result, err
		}
		trial, err := m.merge(target, b.Files)
		if err != nil || len(trial.conflicts) > 0 {
			with := cmp.Or(b.Default, "the default branch")
			return result, cmp.Or(err, fmt.Errorf("it conflicts with %s in %s; merge that into it first", with, Named(trial.paths())))
		}
		tree = trial.tree
	}
	commits, commitsErr := r.Text("rev-list", target+".."+b.Files, "--")
	result.Commits = len(strings.Fields(commits))
	result.Changes, err = r.List("diff-tree", "-r", "-z", "--name-only", target, tree)
	return result, errors.Join(commitsErr, err)
}

// CheckTarget refuses a merge that would overwrite the user's files in the default branch's checkout, or commit what they have staged.
func (b Branch) CheckTarget(m Merge, commits bool) error {
	top := b.Target()
	if top == "" {
		return nil
	}
	if err := checkSettled(top); err != nil {
		return err
	}
	r := git.At(top).WithEnv("GIT_OPTIONAL_LOCKS=0")
	entries, err := r.List("status", "--porcelain", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules=dirty")
	tracked, trackedErr := r.List("ls-files", "-z")
	if err := cmp.Or(err, trackedErr); err != nil {
		return err
	}
	unchanged := map[string]bool{}
	for _, path := range tracked {
		unchanged[path] = true
	}
	for _, entry := range entries {
		path := entry[len("XY "):]
		if commits && entry[0] != ' ' {
			return fmt.Errorf("%s is staged in %s; commit or unstage it first", text.Line(path), text.Line(top))
		}
		unchanged[path] = false
	}
	var inTheWay []string
	for _, path := range m.Changes {
		for _, above := range append(foldersAbove(path), path) {
			isUnchanged, isTracked := unchanged[above]
			info, err := os.Lstat(filepath.Join(top, above))
			if isTracked && !isUnchanged || !isTracked && err == nil && !info.IsDir() {
				inTheWay = append(inTheWay, above)
			}
		}
	}
	if len(inTheWay) > 0 {
		return fmt.Errorf("%s has uncommitted changes to %s; commit or stash them first", text.Line(top), Named(inTheWay))
	}
	return nil
}

// CommitAs has the user's git commit the files. Until that has worked, the worktree's index stays as it is.
func (b Branch) CommitAs(user git.User, message git.Message) error {
	r, err := b.files()
	if err != nil {
		return err
	}
	w := b.Worktree
	w.Base = b.Head
	s, err := w.snapshot(r, b.Head)
	if err != nil {
		return err
	}
	defer s.drop()
	user.Env = []string{"GIT_INDEX_FILE=" + s.index}
	if err := user.Commit(b.Path, message); err != nil {
		return err
	}
	return os.Rename(s.index, filepath.Join(b.GitDir, "index"))
}

// MergeAs has the user's git merge the branch into the default one, or squash it. A merge needs no message.
// One that stops half-way is taken back.
func (b Branch) MergeAs(user git.User, squash bool, message git.Message) (err error) {
	top := b.Target()
	if top == "" {
		// git merges only in a checkout.
		top = b.project.pathOf(b.project.FreeName("landing", ""))
		if err := user.Run(b.Path, "worktree", "add", "--quiet", "--", top, b.Default); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, b.repository().Do("worktree", "remove", "--force", "--", top)) }()
	}
	name := b.Branch
	if b.repository().CommitOf(name) != b.BranchTip() {
		name = b.ref() // A tag has the same name.
	}
	args := []string{"merge", "--no-edit", "--no-autostash", "--no-overwrite-ignore", "--no-stat"}
	if !squash {
		if message.Text != "" {
			args = append(args, "--message", message.Text)
		}
		err = user.Run(top, append(args, "--no-squash", "--commit", name)...)
	} else if err = user.Run(top, append(args, "--squash", "--no-commit", "--ff", name)...); err == nil {
		err = user.Commit(top, message)
	}
	gitDir := git.DirOf(top)
	if err != nil && (present(gitDir+"/MERGE_HEAD") || present(gitDir+"/SQUASH_MSG")) {
		return errors.Join(err, git.At(top).Do("reset", "--quiet", "--merge"))
	}
	return err
}

// Subjects returns the first lines of the branch's own commits, oldest first.
func (b Branch) Subjects() []string {
	log, _ := b.repository().Text("log", "--reverse", "--no-merges", "--format=%s", b.Base+".."+b.Head,
		"--") // They only fill a message in.
	return slices.DeleteFunc(strings.Split(log, "\n"), func(subject string) bool { return subject == "" })
}

// IsOnDefault reports whether the default branch has the content of a commit, squashed or not.
func (b Branch) IsOnDefault(commit string) (bool, error) { return b.HasLanded(commit, "*") }

// Attach gives a detached worktree a branch, on which its work can outlast it.
func (b *Branch) Attach(ctx context.Context) error {
	if b.Branch != "" {
		return nil
	}
	b.Branch = b.project.FreeName(text.NameFor(filepath.Base(b.Path)), "")
	return b.plain().Until(ctx).Do("switch", "--quiet", "--create", b.Branch)
}

// ForgetBranch drops the settings of a branch that was deleted, as `git branch -d` does.
func (w Worktree) ForgetBranch() {
	_ = w.repository().Do("config", "--remove-section", "branch."+w.Branch) // Most have none.
}

// HalfRemoved returns the worktree at top if a removal of it was killed.
func HalfRemoved(top string) (Worktree, bool) {
	w := Worktree{Path: top}
	w.GitDir = git.DirOf(w.retired())
	return w, !present(top) && present(w.retired())
}
