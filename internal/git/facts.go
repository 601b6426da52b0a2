package git

import (
	"context"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"muster/internal/board"
	"muster/internal/disk"
)

// longestLook allows for a huge checkout with a cold cache.
const longestLook = 20 * time.Second

// onlooker returns a runner for a worktree that others are working in. It takes no lock and writes
// no index, so it can be killed at any moment, and it runs none of the repository's programs.
func onlooker(ctx context.Context, top string) (runner, error) {
	r := runner{ctx: ctx, dir: top, flags: []string{"--no-optional-locks"}}
	// Should the worktree have gone, git must not report on one above it.
	r = r.withEnv("GIT_CEILING_DIRECTORIES=" + filepath.Dir(top))
	r = r.withSetting("diff.autoRefreshIndex", "false")
	// Larger files count as binary, and are not read into memory.
	r = r.withSetting("core.bigFileThreshold", "16m")
	return r.withOnlyFilters(nil)
}

// Facts asks git what the worktree at top holds that the default branch does not.
func Facts(ctx context.Context, top string) (*board.GitFacts, error) {
	if !disk.Stat(filepath.Join(commonDirOf(gitDirOf(top)), "objects")).Exists() {
		return nil, fmt.Errorf("%s is not in a git repository", top)
	}
	ctx, cancel := context.WithTimeout(ctx, longestLook)
	defer cancel()
	r, err := onlooker(ctx, top)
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
	facts := &board.GitFacts{Ahead: base.ahead, Behind: base.behind, Changed: status.changed, Untracked: len(status.untracked)}
	if facts.Ahead == 0 && facts.Changed == 0 {
		return facts, nil
	}
	counts, err := r.text(comparison("diff-index", "--numstat", base.fork, "--")...)
	if err != nil {
		return nil, err
	}
	facts.Insertions, facts.Deletions = parseNumstat(counts)
	return facts, nil
}

// HasUncommitted reports whether the worktree that holds dir is seen, in little time, to have changed or untracked files.
func HasUncommitted(ctx context.Context, dir string) bool {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	r, err := onlooker(ctx, Find(dir).Place.Path)
	if err != nil {
		return false
	}
	changes, _ := r.text("status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=dirty")
	return changes != ""
}

// parseNumstat adds up the lines of `git diff --numstat`.
func parseNumstat(out string) (insertions, deletions int) {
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
	commit, branch string
	changed        int
	untracked      []string
}

func (r runner) status() (status, error) {
	entries, err := r.list("status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--renames",
		"--untracked-files=all", "--ignore-submodules=dirty")
	return parseStatus(entries), err
}

func parseStatus(entries []string) status {
	var s status
	for i := 0; i < len(entries); i++ {
		kind, rest, _ := strings.Cut(entries[i], " ")
		switch kind {
		case "#":
			s.readHeader(rest)
		case "?":
			s.untracked = append(s.untracked, rest)
		case "1", "u":
			s.changed++
		case "2":
			s.changed++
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
