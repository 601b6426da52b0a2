//go:build e2e

package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Try runs a command and returns its standard output without the final
// newlines. The error wraps any [exec.ExitError] and quotes standard error.
// It runs outside any pane, but a plain "tmux" reaches the rig's server.
func (r *Rig) Try(name string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var stdout, stderr strings.Builder
	// Left to itself, exec would search the developer's PATH and not the rig's.
	cmd := exec.CommandContext(ctx, "/usr/bin/env", append([]string{name}, args...)...)
	cmd.Env = slices.Clone(r.env)
	cmd.Dir = r.Repo
	cmd.WaitDelay = time.Second // a daemon that it started may keep its output open
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	out := strings.TrimRight(stdout.String(), "\n")
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return out, fmt.Errorf("%s %q: %w\n%s", name, args, errors.Join(err, ctx.Err()), stderr.String())
	}
	return out, nil
}

// Run is like [Rig.Try] for a command that must succeed.
func (r *Rig) Run(name string, args ...string) string {
	r.t.Helper()
	out, err := r.Try(name, args...)
	if err != nil {
		r.Fatalf("%v%s", err, out)
	}
	return out
}

// killAll ends the rig's processes. Codex's daemon and opencode's service leave
// their process trees, but not their HOME; /proc shows only this run.
func (r *Rig) killAll() {
	r.WaitFor("the rig's processes to end", func() bool {
		pids := r.processes()
		for _, pid := range pids {
			if err := syscall.Kill(pid, syscall.SIGKILL); !errors.Is(err, syscall.ESRCH) {
				r.check(err)
			}
		}
		return len(pids) == 0
	})
}

func (r *Rig) processes() []int {
	entries, err := os.ReadDir("/proc")
	r.check(err)
	var pids []int
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		environ, err := os.ReadFile(filepath.Join("/proc", entry.Name(), "environ"))
		if err == nil && slices.Contains(strings.Split(string(environ), "\x00"), "HOME="+r.Home) {
			pids = append(pids, pid)
		}
	}
	return pids
}
