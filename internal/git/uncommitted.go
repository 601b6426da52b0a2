package git

import (
	"context"
	"os/exec"
	"time"
)

// HasUncommitted reports whether dir's worktree is seen to have changed or untracked files. It takes no lock, and little time.
func HasUncommitted(ctx context.Context, dir string) bool {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, "git", "--no-optional-locks", "-C", dir, "-c", "core.fsmonitor=false",
		"status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=dirty")
	changes, _ := cmd.Output()
	return len(changes) > 0
}
