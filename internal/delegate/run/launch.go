package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"muster/internal/git"
	"muster/internal/ledger"
	"muster/internal/proc"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/store"
)

// askWait allows for an agent's start on a busy machine.
const askWait = time.Minute

// launcher runs a task's program.
type launcher struct {
	task      *ledger.Task
	providers provider.Set
	store     store.Store
	bounds    provider.Bounds
}

// ChildOf returns the provider with a name, if it can take a task.
func (r Runner) ChildOf(name session.Provider) (provider.Child, error) {
	child := r.Providers.Get(name).Child
	if child == nil {
		return nil, fmt.Errorf("muster cannot run a task on %s; choose one of %v", name, r.Providers.Children())
	}
	return child, nil
}

// CheckDir refuses a directory that has gone. No other may stand in for it.
func CheckDir(dir string) error {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return fmt.Errorf("the directory %q is gone, and the task may run in no other; "+
			"restore it, or start a new task from a directory that exists", dir)
	}
	return nil
}

// command asks the task's provider how to run it.
func (l launcher) command(ctx context.Context, child provider.Child, muster, resume string) (provider.Command, error) {
	t := l.task
	launch := provider.ChildTask{
		Provider: t.Provider, Dir: t.Dir, Access: t.Access, Bounds: l.bounds, Model: t.Model, Title: t.Label(),
		Muster: muster, Providers: l.providers, Store: l.store, Ask: l.ask, Effort: t.Effort, Resume: resume,
	}
	if !slices.Contains(session.AccessLevels(), t.Access) {
		return provider.Command{}, launch.Unenforceable(errors.New("this muster knows no such level"))
	}
	return child.ChildCommand(ctx, launch)
}

// place gives a run of the task's program the child's directory and environment.
func (l launcher) place(cmd *exec.Cmd, extra ...string) {
	cmd.Dir = l.task.Dir
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.WaitDelay = pipeGrace
	misleading := l.providers.ParentVariables()
	// Environ sets PWD, which some agents believe over their real directory.
	cmd.Env = slices.DeleteFunc(git.WithoutRepository(cmd.Environ()), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(misleading, name)
	})
	cmd.Env = slices.Concat(cmd.Env, extra, []string{taskMark(l.task)})
}

// ask runs the task's program where the child will run, with no prompt, and returns what it prints.
func (l launcher) ask(ctx context.Context, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, askWait)
	defer cancel()
	cmd := exec.CommandContext(ctx, string(l.task.Provider), args...)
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

// RepositoryOf is the same for all the worktrees of a repository. Outside git, it is dir.
func RepositoryOf(dir string) string {
	place := git.Find(dir).Place
	return cmp.Or(place.Repo, place.Path)
}
