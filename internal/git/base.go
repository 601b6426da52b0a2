package git

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	localPrefix  = "refs/heads/"
	remotePrefix = "refs/remotes/"
)

// base is the branch that a worktree's work is measured against.
type base struct {
	// ref is empty if there is no such branch, and only uncommitted work counts.
	ref           string
	ahead, behind int
	// fork is where the two parted: a commit, or the empty tree.
	fork string
}

// baseOf compares a worktree with the default branch, or on that branch with its upstream. A branch may have been cut
// from the local default branch or from the remote one, so it takes the one that leaves the fewest commits to the worktree.
func (r runner) baseOf(s status) (base, error) {
	if s.commit == "" {
		empty, err := r.text("hash-object", "-t", "tree", os.DevNull)
		return base{fork: empty}, err
	}
	refs, err := r.branches()
	if err != nil {
		return base{}, err
	}
	best := base{fork: s.commit}
	for _, ref := range refs.bases(r.defaultBranch(refs), s.branch) {
		b := base{ref: ref, fork: s.commit}
		counts, err := r.text("rev-list", "--left-right", "--count", ref+"..."+s.commit, "--")
		if err != nil {
			return base{}, err
		}
		if _, err := fmt.Sscan(counts, &b.behind, &b.ahead); err != nil {
			return base{}, fmt.Errorf("git rev-list: %w", err)
		}
		if best.ref == "" || b.ahead < best.ahead {
			best = b
		}
	}
	if best.ahead == 0 {
		return best, nil
	}
	fork, err := r.text("merge-base", best.ref, s.commit)
	if err != nil {
		// They share no history, as far as this clone has it.
		return base{fork: s.commit}, r.ctx.Err()
	}
	best.fork = fork
	return best, nil
}

// branchList holds local and remote branches by their full names.
type branchList map[string]branchLinks

type branchLinks struct {
	// target is set on a symbolic ref, such as origin/HEAD.
	target, upstream string
}

func (r runner) branches() (branchList, error) {
	out, err := r.text("for-each-ref", "--format=%(refname) %(symref) %(upstream)", localPrefix, remotePrefix)
	return parseBranches(out), err
}

func parseBranches(out string) branchList {
	refs := branchList{}
	for line := range strings.SplitSeq(out, "\n") {
		if fields := strings.Split(line, " "); len(fields) == 3 {
			refs[fields[0]] = branchLinks{target: fields[1], upstream: fields[2]}
		}
	}
	return refs
}

func (l branchList) has(ref string) bool {
	_, found := l[ref]
	return found
}

// defaultBranch takes the remote's word, else a usual name, else the branch of the main worktree.
func (r runner) defaultBranch(refs branchList) string {
	for _, remote := range []string{"origin", "upstream"} {
		if name, found := strings.CutPrefix(refs[remotePrefix+remote+"/HEAD"].target, remotePrefix+remote+"/"); found {
			return name
		}
	}
	for _, name := range []string{"main", "master", "trunk"} {
		if refs.has(localPrefix+name) || refs.has(remotePrefix+"origin/"+name) {
			return name
		}
	}
	head := readPointer(filepath.Join(commonDirOf(gitDirOf(r.dir)), "HEAD"))
	return strings.TrimPrefix(head, "ref: "+localPrefix)
}

// bases lists the refs that a branch can be measured against, the local one first.
func (l branchList) bases(defaultBranch, branch string) []string {
	local := localPrefix + defaultBranch
	remote := l[local].upstream
	if remote == "" {
		remote = remotePrefix + "origin/" + defaultBranch
	}
	refs := []string{local, remote}
	if branch == defaultBranch {
		refs = []string{remote}
	}
	return slices.DeleteFunc(refs, func(ref string) bool { return !l.has(ref) })
}
