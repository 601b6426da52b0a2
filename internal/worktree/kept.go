package worktree

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"muster/internal/git"
)

// keptFor is how long a worktree's refs outlast it.
const keptFor = 30 * 24 * time.Hour

// keptRoot holds a folder of refs for each worktree, under git's own name for it.
const keptRoot = "refs/muster/"

// The refs of one worktree. A name that ends in a dash is followed by a commit's short id, or by a time.
const (
	// keptTip is the branch as muster last left it.
	keptTip = "tip"
	// keptStart is what the work up to that commit is measured against.
	keptStart = "start-"
	// keptParent is a snapshot of another working tree, which was merged in to settle a conflict.
	keptParent = "parent-"
	// keptReplaced and keptDropped are earlier tips that the branch lacks. Of a dropped one it lacks the content too.
	keptReplaced = "replaced-"
	keptDropped  = "dropped-"
	// keptUnfinished holds the files as they lay in the middle of a merge or rebase.
	keptUnfinished = "unfinished"
	// keptReflog has for parents the commits that only the worktree's reflog led to.
	keptReflog = "reflog"
	// keptGone says since when the worktree has been gone, and keptDeleted when its branch went.
	keptGone    = "gone-"
	keptDeleted = "deleted-"
)

// kept holds the commits of a worktree's refs, by their names.
type kept map[string]string

func (w Worktree) keptRef(name string) string { return keptRoot + filepath.Base(w.GitDir) + "/" + name }

func (w Worktree) kept() (kept, error) { return refsBelow(w.repository(), w.keptRef("")) }

func refsBelow(r git.Runner, folder string) (kept, error) {
	out, err := r.Text("for-each-ref", "--format=%(objectname) %(refname)", folder)
	refs := kept{}
	for line := range strings.Lines(out) {
		commit, ref, _ := strings.Cut(strings.TrimSpace(line), " ")
		refs[strings.TrimPrefix(ref, folder)] = commit
	}
	return refs, err
}

// all returns the commits whose names begin with a prefix.
func (k kept) all(prefix string) (commits []string) {
	for _, name := range slices.Sorted(maps.Keys(k)) {
		if strings.HasPrefix(name, prefix) {
			commits = append(commits, k[name])
		}
	}
	return commits
}

func short(commit string) string { return commit[:min(len(commit), 12)] }

func stamped(prefix string, at time.Time) string { return prefix + strconv.FormatInt(at.Unix(), 10) }

// keep sets some of the worktree's refs.
func (w Worktree) keep(refs kept) error {
	var updates []refUpdate
	for name, commit := range refs {
		updates = append(updates, refUpdate{ref: w.keptRef(name), to: commit})
	}
	return w.updateRefs(updates...)
}

// refUpdate moves a ref, if it is still at from or from is empty.
type refUpdate struct{ ref, to, from string }

// keepReason is the reflog's entry for a commit of muster's.
const keepReason = "muster: keep a task's work"

// updateRefs takes a lock that is held for two seconds to be a killed git's.
func (w Worktree) updateRefs(updates ...refUpdate) error {
	var input strings.Builder
	for _, u := range updates {
		input.WriteString(strings.TrimSpace("update "+u.ref+" "+u.to+" "+u.from) + "\n")
	}
	update := func() error {
		r := w.repository().WithSetting("core.filesRefLockTimeout", "2000")
		_, err := r.AsMuster().Feed(input.String(), "update-ref", "--no-deref", "-m", keepReason, "--stdin")
		return err
	}
	if update() == nil {
		return nil
	}
	for _, u := range updates {
		_ = os.Remove(filepath.Join(w.CommonDir(), u.ref+".lock")) // Most have none.
	}
	return update()
}

// Expire deletes, in the worktree's repository, the refs of all the worktrees that have been gone for 30 days.
// It starts that time for those that were removed without muster.
func (w Worktree) Expire(now time.Time) error {
	refs, err := refsBelow(w.repository(), keptRoot)
	if err != nil {
		return err
	}
	goneAt := map[string]int64{}
	for ref := range refs {
		owner, name, _ := strings.Cut(ref, "/")
		for _, prefix := range []string{keptGone, keptDeleted} {
			if stamp, found := strings.CutPrefix(name, prefix); found {
				at, _ := strconv.ParseInt(stamp, 10, 64)
				goneAt[owner] = max(goneAt[owner], at)
			}
		}
	}
	var input strings.Builder
	for ref, commit := range refs {
		owner, name, _ := strings.Cut(ref, "/")
		switch at := goneAt[owner]; {
		case present(filepath.Join(w.CommonDir(), "worktrees", owner)):
		case at == 0 && name == keptTip:
			input.WriteString("update " + keptRoot + owner + "/" + stamped(keptGone, now) + " " + commit + "\n")
		case at != 0 && now.Sub(time.Unix(at, 0)) > keptFor:
			input.WriteString("delete " + keptRoot + ref + "\n")
		}
	}
	if input.Len() == 0 {
		return nil
	}
	_, err = w.repository().Feed(input.String(), "update-ref", "--no-deref", "--stdin")
	return err
}
