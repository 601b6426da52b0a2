package git

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/board"
	"muster/internal/disk"
	"muster/internal/text"
)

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
