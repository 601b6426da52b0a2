package git

import (
	"cmp"
	"fmt"
	"os"
	"path"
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
	// defaultBranch is that branch's name, and onDefault means that the worktree has it checked out.
	defaultBranch string
	onDefault     bool
	// pushed is the remote's ref to which the worktree's own branch was pushed, if it was.
	pushed string
}

// name is what the user calls the base.
func (b base) name() string {
	if b.onDefault {
		return shortRef(b.ref)
	}
	return b.defaultBranch
}

func shortRef(ref string) string {
	return strings.TrimPrefix(strings.TrimPrefix(ref, localPrefix), remotePrefix)
}

// baseOf compares a worktree with the default branch, or on that branch with its upstream. A branch may have been cut from
// the local default branch or from a remote's. So it takes the one that leaves the fewest commits to the worktree, and of those the newest.
func (r Runner) baseOf(s status) (base, error) {
	if s.commit == "" {
		empty, err := r.Text("hash-object", "-t", "tree", os.DevNull)
		return base{fork: empty}, err
	}
	refs, err := r.branches()
	if err != nil {
		return base{}, err
	}
	name := r.defaultBranch(refs)
	best := base{fork: s.commit, defaultBranch: name, onDefault: s.branch == name, pushed: refs.pushed(name, s.branch)}
	for _, ref := range refs.bases(name, s.branch) {
		b := best
		b.ref = ref
		counts, err := r.Text("rev-list", "--left-right", "--count", ref+"..."+s.commit, "--")
		if err != nil {
			return base{}, err
		}
		if _, err := fmt.Sscan(counts, &b.behind, &b.ahead); err != nil {
			return base{}, fmt.Errorf("git rev-list: %w", err)
		}
		if best.ref == "" || b.ahead < best.ahead || b.ahead == best.ahead && b.behind > best.behind {
			best = b
		}
	}
	if best.ahead == 0 {
		return best, nil
	}
	fork, err := r.Text("merge-base", best.ref, s.commit)
	if err != nil {
		// They share no history, as far as this clone has it. The commits still count, but not their lines.
		return best, r.ctx.Err()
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

func (r Runner) branches() (branchList, error) {
	out, err := r.Text("for-each-ref", "--format=%(refname) %(symref) %(upstream)", localPrefix, remotePrefix)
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

func usualRemotes() []string  { return []string{"origin", "upstream"} }
func usualDefaults() []string { return []string{"main", "master", "trunk"} }

// DefaultBranches returns the refs of the default branch: the local one and the remotes', where they exist.
func (r Runner) DefaultBranches() ([]string, error) {
	refs, err := r.branches()
	return refs.bases(r.defaultBranch(refs), ""), err
}

// defaultBranch takes the remote's word, else a usual name, else the branch of the main worktree.
func (r Runner) defaultBranch(refs branchList) string {
	for _, remote := range usualRemotes() {
		if name, found := strings.CutPrefix(refs[remotePrefix+remote+"/HEAD"].target, remotePrefix+remote+"/"); found {
			return name
		}
	}
	for _, name := range usualDefaults() {
		if refs.has(localPrefix+name) || refs.has(remotePrefix+"origin/"+name) {
			return name
		}
	}
	commonDir, _ := r.Text("rev-parse", "--git-common-dir")
	head := readPointer(filepath.Join(resolveFrom(r.dir, commonDir), "HEAD"))
	return strings.TrimPrefix(head, "ref: "+localPrefix)
}

// bases lists the refs that a branch can be measured against, the local one first. In a fork, origin's may be stale.
func (l branchList) bases(defaultBranch, branch string) []string {
	local := localPrefix + defaultBranch
	tracked := cmp.Or(l[local].upstream, remotePrefix+"origin/"+defaultBranch)
	refs := []string{tracked}
	if branch != defaultBranch {
		refs = []string{local, tracked}
		for _, remote := range usualRemotes() {
			refs = append(refs, remotePrefix+remote+"/"+defaultBranch)
		}
		if own := l[localPrefix+branch].upstream; strings.HasPrefix(own, remotePrefix) && path.Base(own) == defaultBranch {
			refs = append(refs, own)
		}
	}
	var bases []string
	for _, ref := range refs {
		if l.has(ref) && !slices.Contains(bases, ref) {
			bases = append(bases, ref)
		}
	}
	return bases
}
