//go:build e2e

package e2e

import (
	"path/filepath"
	"slices"
	"testing"

	"muster/internal/delegate"
	"muster/internal/worktree"
	"muster/test/e2e/script"
)

// A sandbox mounts over the settings that it protects, and makes empty files to mount on where there are none.
func TestASandboxsOwnFilesAreNeitherWorkNorSettings(t *testing.T) {
	for _, agent := range []Agent{Claude, Codex} {
		t.Run(string(agent), func(t *testing.T) {
			t.Parallel()
			r := New(t, agent)
			r.Model.On("work on", script.Shell("echo work > made; sleep 600"))
			task := r.delegateTo(agent, "edit", "work on", "--isolation", "worktree", "--timeout", "1ms")
			r.Until("the command runs", func() bool { return r.Exists(filepath.Join(task.Worktree, "made")) })
			w, err := worktree.Worktree{Path: task.Worktree, Branch: task.Branch}.Locate(r.Repo)
			r.Check(err)
			touched, err := w.Touched(func(string) bool { return true })
			r.Check(err)
			_, err = w.Commit("As a kill would leave it")
			r.Check(err)
			if !slices.Equal(touched, []string{"made"}) {
				t.Errorf("the child is said to have changed %q", touched)
			}
			task = decode[delegate.TaskReport](r, r.Run("muster", "task", "cancel", "--json", task.ID))
			if files := r.Run("git", "log", "--format=", "--name-only", "HEAD.."+task.Branch); files != "made" || task.Changes == nil {
				t.Errorf("the branch has %q: %+v", files, task)
			}
		})
	}
}
