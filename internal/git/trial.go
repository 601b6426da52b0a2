package git

import (
	"context"
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"muster/internal/board"
	"muster/internal/disk"
	"muster/internal/text"
)

// StartMessage is that of a commit that muster makes for a task to start from. What it changes is not the task's work.
const StartMessage = "Where a task starts"

// mostConflicts bounds the files that one conflict names.
const mostConflicts = 100

// startFiles returns what each of the commits that a task started from has changed.
func (w *Work) startFiles(ctx context.Context) map[string][]string {
	if w.carried != nil || w.Facts.Ahead == 0 {
		return w.carried
	}
	r := w.git.Until(ctx)
	w.carried = map[string][]string{}
	// If git fails, it all counts as work.
	starts, _ := r.Text("rev-list", "--author="+MusterEmail, "--grep=^"+StartMessage+"$", w.base.fork+".."+w.Head, "--")
	for start := range strings.FieldsSeq(starts) {
		w.carried[start], _ = r.List("diff-tree", "-r", "-z", "--name-only", "--no-commit-id", start)
	}
	return w.carried
}

// withoutCarried drops the files in which one side may differ only by what it started from.
func withoutCarried(files []string, ours, theirs map[string][]string) []string {
	carried := map[string]bool{}
	for _, side := range [][2]map[string][]string{{ours, theirs}, {theirs, ours}} {
		for start, paths := range side[0] {
			if _, shared := side[1][start]; shared {
				continue
			}
			for _, path := range paths {
				carried[path] = true
			}
		}
	}
	return slices.DeleteFunc(files, func(path string) bool { return carried[path] })
}

// outcome is that of one trial merge.
type outcome struct {
	clean bool
	tree  string
	files []string
}

// merge merges each of some commits into the work, which has been frozen. others hold the objects of theirs that the repository lacks.
func (w *Work) merge(ctx context.Context, commits []string, others ...*Work) ([]outcome, error) {
	folder := w.scratch + ".merge"
	defer func() { _ = os.RemoveAll(folder) }()
	r, err := w.apart(ctx, folder, append(others, w)...)
	if err != nil {
		return nil, err
	}
	// git reads attributes from its working tree, and puts a merge driver's files there.
	if err := w.copyAttributes(ctx, folder+"/tree"); err != nil {
		return nil, err
	}
	r = r.In(folder + "/tree").WithEnv("GIT_WORK_TREE=" + folder + "/tree")
	for _, key := range w.git.drivers {
		// A driver is a program of the repository's. This one keeps the work's side, so its files neither conflict nor count as landed.
		r = r.WithSetting(key, "true")
	}
	var pairs strings.Builder
	for _, commit := range commits {
		pairs.WriteString(w.frozen.commit + " " + commit + "\n")
	}
	out, err := r.Feed(pairs.String(), "merge-tree", "--stdin", "--name-only", "--no-messages")
	outcomes := parseOutcomes(out)
	if err == nil && len(outcomes) != len(commits) {
		return nil, errors.New("git merge-tree did not answer for each pair")
	}
	return outcomes, err
}

func (w *Work) copyAttributes(ctx context.Context, tree string) error {
	touched, err := w.files(ctx)
	if err := errors.Join(err, os.MkdirAll(tree, 0o700)); err != nil {
		return err
	}
	folders := foldersOf(touched)
	folders["."] = true
	for folder := range folders {
		data, err := disk.ReadFile(filepath.Join(w.git.dir, folder, ".gitattributes"), LargestText)
		if errors.Is(err, os.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
			continue
		}
		copied := filepath.Join(tree, folder, ".gitattributes")
		if err := errors.Join(err, os.MkdirAll(filepath.Dir(copied), 0o700), os.WriteFile(copied, data, 0o600)); err != nil {
			return err
		}
	}
	return nil
}

func foldersOf(files map[string]bool) map[string]bool {
	folders := map[string]bool{}
	for file := range files {
		for folder := path.Dir(file); folder != "." && !folders[folder]; folder = path.Dir(folder) {
			folders[folder] = true
		}
	}
	return folders
}

func parseOutcomes(out string) (outcomes []outcome) {
	// git names a file that it moved out of a folder's way after the commit that it came from.
	moved := regexp.MustCompile(`~[0-9a-f]{40,}$`)
	for record := range strings.SplitSeq(out, "\x00\x00") {
		fields := Records(record)
		if len(fields) < 2 {
			continue
		}
		o := outcome{clean: fields[0] == "1", tree: fields[1]}
		for _, file := range fields[2:] {
			o.files = append(o.files, moved.ReplaceAllString(file, ""))
		}
		if !o.clean && len(o.files) == 0 {
			o.files = []string{"a renamed folder"}
		}
		outcomes = append(outcomes, o)
	}
	return outcomes
}

// named returns the files of a conflict as they are shown.
func named(files []string) (names []string) {
	files = slices.Compact(slices.Sorted(slices.Values(files)))
	for _, file := range files[:min(len(files), mostConflicts)] {
		names = append(names, text.Line(file))
	}
	return names
}

// TryBase adds to the facts whether the work has landed on the default branch, or conflicts with it.
func (w *Work) TryBase(ctx context.Context) error {
	if !w.Facts.HasUnlandedWork() || w.Facts.Behind == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, longestLook)
	defer cancel()
	f, err := w.freeze(ctx)
	if err != nil {
		return err
	}
	r := w.git.Until(ctx)
	target := r.CommitOf(w.base.ref)
	outcomes, err := w.merge(ctx, []string{target})
	if err != nil {
		return err
	}
	o := outcomes[0]
	if o.clean {
		w.Facts.Landed = f.omitted == "" && o.tree == r.TreeOf(target) && f.tree != r.TreeOf(w.base.fork)
		return nil
	}
	if w.Facts.Landed = f.omitted == "" && w.landedEarlier(ctx, target, o.files); w.Facts.Landed {
		return nil
	}
	if files := withoutCarried(o.files, w.startFiles(ctx), nil); len(files) > 0 {
		w.Facts.Conflicts = []board.Conflict{{With: text.Line(w.base.name()), Ref: text.Line(shortRef(w.base.ref)), Files: named(files)}}
	}
	return nil
}

// landedEarlier looks for a squash of the work whose lines have been changed since.
func (w *Work) landedEarlier(ctx context.Context, target string, conflicts []string) bool {
	const mostTried = 20
	r := w.git.Until(ctx)
	log, _ := r.Text("rev-list", "--reverse", "--no-commit-header", "--format=%H %T", w.base.fork+".."+target,
		"--", ":(literal)"+conflicts[0])
	var commits, trees []string
	for line := range strings.Lines(log) {
		if commit, tree, _ := strings.Cut(strings.TrimSpace(line), " "); len(commits) < mostTried && commit != target {
			commits, trees = append(commits, commit), append(trees, tree)
		}
	}
	if len(commits) == 0 {
		return false
	}
	outcomes, _ := w.merge(ctx, commits) // Then it is not known to have landed.
	for i, o := range outcomes {
		if o.clean && o.tree == trees[i] {
			return true
		}
	}
	return false
}

// TrySiblings returns the files in which the work conflicts with that of each other worktree. Only those that touch the same are tried.
func (w *Work) TrySiblings(ctx context.Context, siblings []*Work) (map[*Work][]string, error) {
	ctx, cancel := context.WithTimeout(ctx, longestLook)
	defer cancel()
	var tried []*Work
	var commits []string
	for _, other := range siblings {
		if !w.overlaps(ctx, other) {
			continue
		}
		// One that has gone meanwhile conflicts with nothing.
		if f, err := other.freeze(ctx); err == nil {
			tried, commits = append(tried, other), append(commits, f.commit)
		}
	}
	if len(tried) == 0 {
		return nil, nil
	}
	if _, err := w.freeze(ctx); err != nil {
		return nil, err
	}
	outcomes, err := w.merge(ctx, commits, tried...)
	conflicts := map[*Work][]string{}
	for i, o := range outcomes {
		other := tried[i]
		// The side that is further along the default branch brings that one's conflicts too.
		files := slices.DeleteFunc(o.files, func(file string) bool {
			return w.conflictsWithBase(file) && !other.touched[file] || other.conflictsWithBase(file) && !w.touched[file]
		})
		if len(files) > 0 {
			files = withoutCarried(files, w.startFiles(ctx), other.startFiles(ctx))
		}
		if len(files) > 0 {
			conflicts[other] = named(files)
		}
	}
	return conflicts, err
}

func (w *Work) conflictsWithBase(file string) bool {
	return len(w.Facts.Conflicts) > 0 && slices.Contains(w.Facts.Conflicts[0].Files, text.Line(file))
}

// overlaps reports whether two works change one file, or one has a file where the other has a folder.
func (w *Work) overlaps(ctx context.Context, other *Work) bool {
	if !w.Facts.HasUnlandedWork() || !other.Facts.HasUnlandedWork() {
		return false
	}
	ours, ourErr := w.files(ctx)
	theirs, theirErr := other.files(ctx)
	meet := func(a, b map[string]bool) bool {
		return slices.ContainsFunc(slices.Collect(maps.Keys(a)), func(path string) bool { return b[path] })
	}
	return ourErr == nil && theirErr == nil && (meet(ours, theirs) || meet(foldersOf(ours), theirs) || meet(foldersOf(theirs), ours))
}
