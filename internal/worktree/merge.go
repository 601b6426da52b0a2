package worktree

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/git"
)

// merger has `git merge` combine commits, as it would in one checkout but without touching that.
type merger struct {
	// repository holds the commits, and gets the results.
	repository git.Runner
	commonDir  string
	// top is the checkout in which merge drivers and filters run, and settings are git's there.
	top      string
	settings []git.Setting
}

// merged is the outcome of a merge. Where there is a conflict, tree has our side.
type merged struct {
	tree      string
	conflicts []conflicted
}

// conflicted is a path that git could not merge. A side is the zero entry if it has no such file.
type conflicted struct {
	path               string
	base, ours, theirs entry
}

// entry is a file as git stores it.
type entry struct{ mode, object string }

func (m merged) paths() (paths []string) {
	for _, c := range m.conflicts {
		// git names a file that it moved out of a folder's way after the side that it came from.
		paths = append(paths, strings.TrimSuffix(strings.TrimSuffix(c.path, "~HEAD"), "~"+theirLabel))
	}
	return paths
}

// theirLabel is the file in the scratch git directory by which the other side is named.
const theirLabel = "THEIR_HEAD"

// newMerger returns a merger for the repository that r runs in, with its checkout at top.
func newMerger(r git.Runner, commonDir, top string) (merger, error) {
	settings, err := r.Settings()
	return merger{repository: r, commonDir: commonDir, top: top, settings: settings}, err
}

// merger runs the user's own copies of scripts, if there is a checkout that has them.
func (w Worktree) merger() (merger, error) {
	if w.Source == "" {
		return newMerger(w.repository(), w.CommonDir(), w.CommonDir())
	}
	return newMerger(git.At(w.Source), w.CommonDir(), w.Source)
}

// elsewhere returns a runner with a git directory and a working tree of its own, and the checkout's way of treating files.
func (m merger) elsewhere(gitDir, tree string) git.Runner {
	r := m.repository.In(tree).WithEnv("GIT_DIR="+gitDir, "GIT_WORK_TREE="+tree)
	for _, s := range m.settings {
		switch {
		case s.Filter() != "" || s.IsMergeDriver():
			r = r.WithSetting(s.Key, moved(s, tree, m.top))
		case strings.HasPrefix(s.Key, "merge."), s.Key == "diff.renames", s.Key == "core.attributesfile":
			// It may apply only to that checkout's path or branch.
			r = r.WithSetting(s.Key, s.Value)
		}
	}
	for _, key := range []string{"core.splitIndex", "core.sparseCheckout", "core.sparseCheckoutCone", "index.sparse", "rerere.enabled"} {
		r = r.WithSetting(key, "false")
	}
	return r
}

// merge merges two commits in a scratch worktree that has only the attributes on disk.
// `git merge-tree` would need none, but git 2.34 lacks it, and some later ones ignore settings that `git merge` obeys.
func (m merger) merge(ours, theirs string) (merged, error) {
	scratch, err := os.MkdirTemp("", "muster-merge-")
	if err != nil {
		return merged{}, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	gitDir := filepath.Join(scratch, "git")
	r := m.elsewhere(gitDir, filepath.Join(scratch, "tree")).WithSetting("core.sparseCheckout", "true")
	if err := m.setUp(r, gitDir, ours, theirs); err != nil {
		return merged{}, err
	}
	failure := startMerge(r, theirLabel)
	var result merged
	if failure != nil {
		if !present(filepath.Join(gitDir, "MERGE_HEAD")) {
			return merged{}, failure
		}
		if result.conflicts, err = takeOurSide(r); err != nil {
			return merged{}, err
		}
	}
	result.tree, err = r.Text("write-tree")
	return result, err
}

// setUp makes a git directory as gitrepository-layout(5) has it for a linked worktree, and checks out ours.
func (m merger) setUp(r git.Runner, gitDir, ours, theirs string) error {
	err := errors.Join(
		os.Mkdir(r.Dir(), 0o700),
		os.MkdirAll(gitDir+"/info", 0o700),
		os.WriteFile(gitDir+"/commondir", []byte(m.commonDir+"\n"), 0o600),
		os.WriteFile(gitDir+"/HEAD", []byte(ours+"\n"), 0o600),
		os.WriteFile(gitDir+"/"+theirLabel, []byte(theirs+"\n"), 0o600),
		os.WriteFile(gitDir+"/info/sparse-checkout", []byte(".gitattributes\n"), 0o600))
	if err == nil && present(m.commonDir+"/reftable") {
		if err := os.Mkdir(gitDir+"/reftable", 0o700); err != nil {
			return err
		}
		_, err = r.AsMuster().Feed("update HEAD "+ours+"\nupdate "+theirLabel+" "+theirs+"\n", "update-ref", "--no-deref", "--stdin")
	}
	if err != nil {
		return err
	}
	return r.Do("read-tree", "--reset", "-u", ours)
}

// startMerge merges a commit into the files and the index, and stops before the commit.
func startMerge(r git.Runner, commit string) error {
	return r.AsMuster().Do("merge", "--quiet", "--no-commit", "--no-ff", "--no-squash", "--no-stat", "--no-log",
		"--no-autostash", "--no-verify-signatures", commit)
}

// takeOurSide settles each conflict in the index, and returns them.
func takeOurSide(r git.Runner) ([]conflicted, error) {
	conflicts, err := unmerged(r)
	if err != nil {
		return nil, err
	}
	if len(conflicts) == 0 {
		// git stops without naming a file when a folder was split by a rename.
		return []conflicted{{path: "a renamed folder"}}, nil
	}
	var entries []string
	for _, c := range conflicts {
		entries = append(entries, "0 "+cmp.Or(c.base, c.ours, c.theirs).object+"\t"+c.path)
		if c.ours != (entry{}) {
			entries = append(entries, c.ours.mode+" "+c.ours.object+"\t"+c.path)
		}
	}
	return conflicts, r.FeedRecords(entries, "update-index", "-z", "--index-info")
}

// unmerged returns the conflicts that an index holds.
func unmerged(r git.Runner) (conflicts []conflicted, err error) {
	records, err := r.List("ls-files", "-z", "--unmerged")
	for _, record := range records {
		facts, path, _ := strings.Cut(record, "\t")
		if len(conflicts) == 0 || conflicts[len(conflicts)-1].path != path {
			conflicts = append(conflicts, conflicted{path: path})
		}
		c := &conflicts[len(conflicts)-1]
		fields := strings.Fields(facts)
		stages := map[string]*entry{"1": &c.base, "2": &c.ours, "3": &c.theirs}
		*stages[fields[2]] = entry{mode: fields[0], object: fields[1]}
	}
	return conflicts, err
}

// mergeFrom merges two trees, as changes to a commit.
func (m merger) mergeFrom(base, ourTree, theirTree string) (merged, error) {
	ours, ourErr := commitTree(m.repository, "Ours", ourTree, base)
	theirs, theirErr := commitTree(m.repository, "Theirs", theirTree, base)
	if err := cmp.Or(ourErr, theirErr); err != nil {
		return merged{}, err
	}
	return m.merge(ours, theirs)
}

// mergeInto merges a commit into a tree that holds the work of some others.
func (m merger) mergeInto(tree string, holding []string, theirs string) (merged, error) {
	if slices.Contains(holding, theirs) {
		return merged{tree: tree}, nil
	}
	ours, err := commitTree(m.repository, "Ours", tree, slices.Compact(holding)...)
	if err != nil {
		return merged{}, err
	}
	return m.merge(ours, theirs)
}
