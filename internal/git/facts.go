package git

import (
	"bytes"
	"context"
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

// longestLook allows for a huge checkout with a cold cache.
const longestLook = 20 * time.Second

// onlooker runs git in a worktree that others are working in. It takes no lock and writes
// no index, so it can be killed at any moment, and it runs none of the repository's own programs.
type onlooker struct {
	Runner
	// unfiltered names the filters that are off.
	unfiltered []string
	// untracked is "no" where the user has git list no untracked files, as in a home under git, and else "all".
	untracked string
}

func newOnlooker(ctx context.Context, top string) (onlooker, error) {
	r := Runner{ctx: ctx, dir: top, flags: []string{"--no-optional-locks"}}
	// Should the worktree have gone, git must not report on one above it.
	r = r.WithEnv("GIT_CEILING_DIRECTORIES=" + filepath.Dir(top))
	r = r.WithSetting("diff.autoRefreshIndex", "false").WithSetting("protocol.allow", "never")
	settings, err := r.Settings()
	o := onlooker{untracked: "all"}
	o.Runner, o.unfiltered = r.InLittleMemory().withoutLocalFilters(settings)
	for _, s := range settings {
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
func (o onlooker) countLines(commit string, s status) (string, error) {
	args := append(comparison("diff-index", "--numstat", commit, "--"), s.exclusions()...)
	plainName := regexp.MustCompile(`^[\w-]+$`)
	for _, name := range o.unfiltered {
		if plainName.MatchString(name) {
			args = append(args, ":(exclude,attr:filter="+name+")")
		}
	}
	return o.Text(args...)
}

// Facts asks git what the worktree at top holds that the default branch does not.
func Facts(ctx context.Context, top string) (*board.GitFacts, error) {
	if !disk.Stat(filepath.Join(CommonDirOf(DirOf(top)), "objects")).Exists() {
		return nil, fmt.Errorf("%s is not in a git repository", top)
	}
	if BeingPrepared(DirOf(top)) {
		return &board.GitFacts{}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, longestLook)
	defer cancel()
	r, err := newOnlooker(ctx, top)
	if err != nil {
		return nil, err
	}
	status, err := r.status()
	if err != nil {
		return nil, err
	}
	base, err := r.baseOf(status)
	if err != nil {
		return nil, err
	}
	facts := &board.GitFacts{Ahead: base.ahead, Behind: base.behind, Changed: len(status.changed), Untracked: len(status.untracked)}
	facts.NewLines = countNewLines(top, status.untracked)
	if facts.Ahead == 0 && facts.Changed == 0 {
		return facts, nil
	}
	counts, err := r.countLines(base.fork, status)
	if err != nil {
		return nil, err
	}
	facts.Insertions, facts.Deletions = ParseNumstat(counts)
	facts.Landed = facts.Ahead > 0 && facts.Changed+facts.Untracked == 0 && r.hasLanded(base, status.commit)
	return facts, nil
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
}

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
