package git

import (
	"fmt"
	"os/exec"

	"muster/internal/board"
)

// AddWorktree makes a worktree at path, on a new branch from the HEAD of the one at from.
func AddWorktree(from, path, branch string) error {
	return run(from, "worktree", "add", "--quiet", "-b", branch, "--", path, "HEAD")
}

// RemoveWorktree undoes AddWorktree. git refuses if there are changes or commits.
func RemoveWorktree(from, path, branch string) error {
	if err := run(from, "worktree", "remove", "--", path); err != nil {
		return err
	}
	return run(from, "branch", "--delete", "--", branch)
}

func run(dir string, args ...string) error {
	out, err := exec.Command("git", append([]string{"-C", dir}, args...)...).CombinedOutput()
	if err != nil {
		return fmt.Errorf("git %s %s: %s (%w)", args[0], args[1], board.Text(string(out)), err)
	}
	return nil
}
