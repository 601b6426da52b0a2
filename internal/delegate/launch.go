package delegate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"muster/internal/board"
	"muster/internal/proc"
)

// askWait allows for an agent's start on a busy machine.
const askWait = time.Minute

// launch is a task that is about to start.
type launch struct {
	*board.Task
	// muster is this binary, for the child to delegate in turn.
	muster string
}

// ParentVariables describe the agent or pane that a process was started from, and would mislead a child.
func ParentVariables() []string {
	return slices.Concat([]string{"TMUX", "TMUX_PANE"}, claudeParentVariables(), codexParentVariables(), opencodeParentVariables())
}

// place gives a run of the task's program the child's directory and environment.
func (l launch) place(cmd *exec.Cmd, extra ...string) {
	cmd.Dir = l.Dir
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.WaitDelay = pipeGrace
	// Environ sets PWD, which opencode believes over its real directory.
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(ParentVariables(), name)
	})
	cmd.Env = slices.Concat(cmd.Env, extra, []string{taskMark(l.Task)})
}

// ask runs the task's program where the child will run, with no prompt, and returns what it prints.
func (l launch) ask(ctx context.Context, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, askWait)
	defer cancel()
	cmd := exec.CommandContext(ctx, string(l.Provider), args...)
	l.place(cmd)
	// An npm launcher has the real program below it.
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	var stderr proc.Complaint
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return nil, fmt.Errorf("%w: %s", cmp.Or(ctx.Err(), err), cmp.Or(stderr.String(), "it gave no reason"))
	}
	return output, nil
}

// unenforceable is the refusal of a task whose level cannot be held.
func (l launch) unenforceable(reason error) error {
	return fmt.Errorf("%s was not started, because %q access cannot be enforced: %w", l.Provider, l.Access, reason)
}

// quote returns a string of JSON, which is also one of TOML.
func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}
