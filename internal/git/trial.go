package git

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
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

// Work is what one look has found in a worktree. Its trial merges put their objects in a folder of their own, and so write
// nothing in the repository. One goroutine at a time may use it, but any may Drop it.
type Work struct {
	Facts board.GitFacts
	// Head is the commit that is checked out, and Pushed where its branch is on a remote.
	Head   string
	Pushed Pushed

	git     onlooker
	status  status
	base    base
	scratch string
	// The rest is found out when it is first needed.
	frozen  frozen
	touched map[string]bool
	carried map[string][]string
}

// frozen is a commit of the files as they lie. omitted tells apart the states of those that it does not hold.
type frozen struct{ commit, tree, omitted string }

// Branch returns the worktree's branch, or else its folder's name.
func (w *Work) Branch() string {
	if w.status.branch == "(detached)" {
		return board.FolderName(w.git.dir)
	}
	return text.Line(w.status.branch)
}

// Drop removes what the trials have written.
func (w *Work) Drop() {
	if w != nil && w.scratch != "" {
		_ = os.RemoveAll(w.scratch) // A sweep takes what is left.
	}
}

// Content is the same for as long as the worktree's files are, whether or not they get committed.
func (w *Work) Content(ctx context.Context) (string, error) {
	f, err := w.freeze(ctx)
	return f.tree + f.omitted, err
}

// Edits changes with the commit and the tracked files. It holds only if it is asked for straight after the look.
func (w *Work) Edits() string { return w.Head + w.stamps(w.status.changed) }

func (w *Work) stamps(paths []string) string {
	if len(paths) == 0 {
		return ""
	}
	sum := sha256.New()
	for _, path := range paths {
		_, _ = fmt.Fprintln(sum, path, disk.Stat(filepath.Join(w.git.dir, path)))
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// apart returns a runner that writes its objects in a folder, and also reads those of the repository and of some works.
func (w *Work) apart(ctx context.Context, folder string, others ...*Work) (Runner, error) {
	gitDir := DirOf(w.git.dir)
	alternates := filepath.Join(CommonDirOf(gitDir), "objects") + "\n"
	for _, other := range others {
		if other.frozen.commit != other.Head {
			alternates += other.scratch + "/objects\n"
		}
	}
	if err := os.MkdirAll(folder+"/objects/info", 0o700); err != nil {
		return Runner{}, err
	}
	r := w.git.Until(ctx).WithEnv("GIT_DIR="+gitDir, "GIT_OBJECT_DIRECTORY="+folder+"/objects", "GIT_INDEX_FILE="+folder+"/index")
	r = r.WithSetting("core.splitIndex", "false").WithSetting("core.sparseCheckout", "false").WithSetting("lfs.storage", folder+"/lfs")
	return r.WithSetting("core.looseCompression", "1"), os.WriteFile(folder+"/objects/info/alternates", []byte(alternates), 0o600)
}

func (w *Work) freeze(ctx context.Context) (f frozen, err error) {
	if w.frozen.commit != "" && (w.frozen.commit == w.Head || disk.Stat(w.scratch).Exists()) {
		return w.frozen, nil
	}
	if w.Head == "" {
		return f, errors.New("it has no commit")
	}
	taken, omitted, err := w.uncommitted(ctx)
	if err != nil {
		return f, err
	}
	f = frozen{commit: w.Head, omitted: w.stamps(omitted)}
	if len(taken) == 0 {
		f.tree, err = w.git.Until(ctx).Text("rev-parse", w.Head+"^{tree}")
	} else {
		f.tree, f.commit, err = w.commitApart(ctx, taken)
	}
	if err == nil {
		w.frozen = f
	}
	return f, err
}

func (w *Work) commitApart(ctx context.Context, paths []string) (tree, commit string, err error) {
	r, err := w.apart(ctx, w.scratch)
	if err != nil {
		return "", "", err
	}
	defer func() { _ = os.Remove(w.scratch + "/index") }()
	r = r.WithEnv("GIT_WORK_TREE=" + w.git.dir)
	if err := r.Do("read-tree", w.Head); err != nil {
		return "", "", err
	}
	if err := r.FeedRecords(paths, "update-index", "--add", "--remove", "--replace", "-z", "--stdin"); err != nil {
		return "", "", err
	}
	if tree, err = r.Text("write-tree"); err != nil {
		return "", "", err
	}
	commit, err = r.AsMuster().Text("commit-tree", "--no-gpg-sign", "-m", "Trial", "-p", w.Head, tree)
	return tree, commit, err
}

// uncommitted parts the changed files into those that a trial takes, and those that are too large or need a filter that is off.
func (w *Work) uncommitted(ctx context.Context) (taken, omitted []string, err error) {
	const mostFiles, mostBytes = 20_000, 32 << 20
	paths := w.status.paths()
	filterOf := map[string]string{}
	if len(w.git.unfiltered) > 0 && len(paths) > 0 {
		filterOf, err = w.git.Until(ctx).Attribute("filter", paths)
	}
	var size int64
	for _, path := range paths {
		var own int64
		if info, err := os.Lstat(filepath.Join(w.git.dir, path)); err == nil {
			own = info.Size()
		}
		if size+own > mostBytes || len(taken) == mostFiles || strings.HasSuffix(path, "/") ||
			slices.Contains(w.git.unfiltered, filterOf[path]) {
			omitted = append(omitted, path)
			continue
		}
		size += own
		taken = append(taken, path)
	}
	return taken, omitted, err
}

// files returns those that the work changes. On the default branch, only what is uncommitted has yet to land.
func (w *Work) files(ctx context.Context) (map[string]bool, error) {
	if w.touched != nil {
		return w.touched, nil
	}
	paths := w.status.paths()
	if w.Facts.Ahead > 0 && !w.base.onDefault {
		committed, err := w.git.Until(ctx).List("diff-tree", "-r", "-z", "--name-only", w.base.fork, w.Head)
		if err != nil {
			return nil, err
		}
		paths = append(paths, committed...)
	}
	w.touched = map[string]bool{}
	for _, path := range paths {
		w.touched[path] = true
	}
	return w.touched, nil
}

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
