package git

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"muster/internal/board"
	"muster/internal/disk"
)

// CheckKey is the setting that holds a repository's check.
const CheckKey = "muster.check"

// longestLook allows for a huge checkout with a cold cache.
const longestLook = 20 * time.Second

// onlooker runs git in a worktree that others are working in. It takes no lock and writes
// no index, so it can be killed at any moment, and it runs none of the repository's own programs.
type onlooker struct {
	Runner
	// unfiltered names the filters that are off.
	unfiltered []string
	// drivers are the settings that hold merge drivers' commands, and settings all there are.
	drivers  []string
	settings []Setting
	// untracked is "no" where the user has git list no untracked files, as in a home under git, and else "all".
	untracked string
}

func newOnlooker(ctx context.Context, top string) (onlooker, error) {
	r := Runner{ctx: ctx, dir: top, flags: []string{"--no-optional-locks"}}
	// Should the worktree have gone, git must not report on one above it.
	r = r.WithEnv("GIT_CEILING_DIRECTORIES=" + filepath.Dir(top))
	r = r.WithSetting("diff.autoRefreshIndex", "false").WithSetting("protocol.allow", "never")
	settings, err := r.Settings()
	o := onlooker{untracked: "all", settings: settings}
	o.Runner, o.unfiltered = r.InLittleMemory().withoutLocalFilters(settings)
	for _, s := range settings {
		if s.IsMergeDriver() {
			o.drivers = append(o.drivers, s.Key)
		}
		if s.Key != "status.showuntrackedfiles" {
			continue
		}
		o.untracked = "all"
		if slices.Contains([]string{"no", "false", "off", "0"}, strings.ToLower(s.Value)) {
			o.untracked = "no"
		}
	}
	return o, err
}

// LargestText is the size past which a file counts as binary, and is not read into memory.
const LargestText = 16 << 20

// InLittleMemory keeps a diff small in memory, however large its files and the repository's packs are.
func (r Runner) InLittleMemory() Runner {
	r = r.WithSetting("core.bigFileThreshold", strconv.Itoa(LargestText)).WithSetting("core.deltaBaseCacheLimit", "16m")
	return r.WithSetting("core.packedGitWindowSize", "4m").WithSetting("core.packedGitLimit", "16m")
}

// countLines compares the files on disk with a commit. One whose filter is off would differ
// in every line from what git has stored, so it is left out.
func (o onlooker) countLines(commit string, pathspecs []string) (string, error) {
	args := append(comparison("diff-index", "--numstat", commit, "--"), pathspecs...)
	plainName := regexp.MustCompile(`^[\w-]+$`)
	for _, name := range o.unfiltered {
		if plainName.MatchString(name) {
			args = append(args, ":(exclude,attr:filter="+name+")")
		}
	}
	return o.Text(args...)
}

// Look asks git what the worktree at top holds that the default branch does not. Its trial merges will write below scratch.
func Look(ctx context.Context, top, scratch string) (*Work, error) {
	if !disk.Stat(filepath.Join(CommonDirOf(DirOf(top)), "objects")).Exists() {
		return nil, fmt.Errorf("%s is not in a git repository", top)
	}
	w := &Work{scratch: filepath.Join(scratch, rand.Text())}
	if BeingPrepared(DirOf(top)) {
		return w, nil
	}
	ctx, cancel := context.WithTimeout(ctx, longestLook)
	defer cancel()
	var err error
	if w.git, err = newOnlooker(ctx, top); err != nil {
		return nil, err
	}
	if w.status, err = w.git.status(); err != nil {
		return nil, err
	}
	if w.base, err = w.git.baseOf(w.status); err != nil {
		return nil, err
	}
	w.Head, w.Pushed = w.status.commit, pushedAs(w.base.pushed, w.git.settings)
	return w, w.count(ctx)
}

func (w *Work) count(ctx context.Context) error {
	f, s := &w.Facts, w.status
	*f = board.GitFacts{Ahead: w.base.ahead, Behind: w.base.behind, Changed: len(s.changed), Untracked: len(s.untracked)}
	f.NewLines = countNewLines(w.git.dir, s.untracked)
	f.OnBranch, f.HasCheck = !w.base.onDefault, valueOf(w.git.settings, CheckKey) != ""
	isClean := f.Changed+f.Untracked == 0
	if f.Ahead == 0 && f.Changed == 0 {
		f.Landed = isClean && w.base.ref != "" && !w.base.onDefault && w.git.holdsOwnCommit(s)
		return nil
	}
	counts, err := w.git.countLines(w.base.fork, append(w.pathspecs(ctx), s.exclusions()...))
	f.Insertions, f.Deletions = ParseNumstat(counts)
	f.Landed = f.Ahead > 0 && f.Behind > 0 && isClean && w.git.hasLanded(w.base, s.commit)
	return err
}

// holdsOwnCommit tells a branch that was merged from one that has yet to do anything.
func (o onlooker) holdsOwnCommit(s status) bool {
	last, _ := o.Text("log", "--walk-reflogs", "-1", "--format=%H", "--grep-reflog=^commit", localPrefix+s.branch, "--")
	if last == "" || o.Holds(s.commit, last) {
		return last != ""
	}
	// A rebase has given it another id.
	missing, err := o.Text("rev-list", "--cherry-pick", "--right-only", "-1", s.commit+"..."+last, "--")
	return err == nil && missing == ""
}

// hasLanded reports whether the base has each file that a branch has changed just as the branch has it, as after a squash.
func (o onlooker) hasLanded(b base, commit string) bool {
	own, ownErr := o.List("diff-tree", "-r", "-z", "--name-only", b.fork, commit)
	differing, err := o.List("diff-tree", "-r", "-z", "--name-only", b.ref, commit)
	slices.Sort(differing)
	differs := func(path string) bool {
		_, found := slices.BinarySearch(differing, path)
		return found
	}
	return ownErr == nil && err == nil && len(own) > 0 && !slices.ContainsFunc(own, differs)
}

// countNewLines counts the lines of untracked files, as git would once they were added. Past its limits it counts no more.
func countNewLines(top string, paths []string) (lines int) {
	const mostFiles, mostBytes, sniffed = 5000, 64 << 20, 8000
	read := 0
	for _, path := range paths[:min(len(paths), mostFiles)] {
		path = filepath.Join(top, path)
		if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() > LargestText || read > mostBytes {
			continue
		}
		data, _ := disk.ReadFile(path, LargestText) // One that has just gone has no lines.
		read += len(data)
		if len(data) == 0 || bytes.IndexByte(data[:min(len(data), sniffed)], 0) >= 0 {
			continue
		}
		lines += 1 + bytes.Count(data[:len(data)-1], []byte("\n"))
	}
	return lines
}

// pathspecs name the files that can differ from the fork, if they are few, which spares git another look at all the others.
func (w *Work) pathspecs(ctx context.Context) (pathspecs []string) {
	const few = 100
	isKnown := w.base.fork == w.Head || w.Facts.Ahead > 0 && !w.base.onDefault
	if touched, err := w.files(ctx); isKnown && err == nil && len(touched) <= few {
		for path := range touched {
			pathspecs = append(pathspecs, ":(literal)"+path)
		}
	}
	return pathspecs
}

// ParseNumstat adds up the lines of `git diff --numstat`.
func ParseNumstat(out string) (insertions, deletions int) {
	for line := range strings.Lines(out) {
		added, rest, _ := strings.Cut(line, "\t")
		removed, _, _ := strings.Cut(rest, "\t")
		insertions += lineCount(added)
		deletions += lineCount(removed)
	}
	return insertions, deletions
}

// lineCount is 0 for a binary file, which has a dash in place of a count.
func lineCount(field string) int {
	count, _ := strconv.ParseUint(field, 10, 32)
	return int(count)
}

// comparison returns the arguments of a diff that runs no other program, nor git in a submodule, which has programs of its own.
func comparison(command string, args ...string) []string {
	return append([]string{command, "--find-renames", "--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty"}, args...)
}

// status is what `git status` says of a worktree.
type status struct {
	// commit is empty before the first one.
	commit, branch     string
	changed, untracked []string
	// placed are the tracked files that only the worktree's set-up has changed.
	placed []string
	// renamed are the old names of some of the changed.
	renamed []string
}

// paths returns all that differ from the commit.
func (s status) paths() []string { return slices.Concat(s.renamed, s.changed, s.untracked) }

// exclusions returns the pathspecs that keep those out of a diff.
func (s status) exclusions() (pathspecs []string) {
	for _, path := range s.placed {
		pathspecs = append(pathspecs, ":(exclude,literal)"+path)
	}
	return pathspecs
}

func (o onlooker) status() (status, error) {
	entries, err := o.List("status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--renames",
		"--untracked-files="+o.untracked, "--ignore-submodules=dirty")
	return parseStatus(entries, PlacedIn(o.dir, DirOf(o.dir))), err
}

func parseStatus(entries []string, placed Placed) status {
	// Each kind of entry has its path after so many fields.
	fieldsBeforePath := map[string]int{"1": 7, "2": 8, "u": 9}
	var s status
	for i := 0; i < len(entries); i++ {
		kind, rest, _ := strings.Cut(entries[i], " ")
		fields := strings.SplitN(rest, " ", fieldsBeforePath[kind]+1)
		switch path := fields[len(fields)-1]; {
		case kind == "#":
			s.readHeader(rest)
		case kind == "?" && placed.Has(path):
		case kind == "?":
			s.untracked = append(s.untracked, path)
		case kind == "1" && placed.Has(path):
			s.placed = append(s.placed, path)
		case kind == "1", kind == "u":
			s.changed = append(s.changed, path)
		case kind == "2":
			s.changed = append(s.changed, path)
			i++ // The next entry is the file's old name.
			s.renamed = append(s.renamed, entries[i:min(i+1, len(entries))]...)
		}
	}
	return s
}

func (s *status) readHeader(header string) {
	name, value, _ := strings.Cut(header, " ")
	switch {
	case name == "branch.oid" && value != "(initial)":
		s.commit = value
	case name == "branch.head":
		s.branch = value
	}
}
