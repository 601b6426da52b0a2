//go:build bench

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"muster/test/stage"
)

// hugeWorktrees makes worktrees of a repository of 50,000 files, each with its own content for one new file.
// Their files are hard links, so that one index serves them all.
func (r rig) hugeWorktrees(names []string) {
	for n := range 50_000 {
		r.Write(fmt.Sprintf("%s/src/%d/%d.go", r.Repo, n/100, n), fmt.Sprintln("package p", n%100))
	}
	r.Repository()
	for _, name := range names {
		worktree := r.Root + "/" + name
		r.Run("git", "worktree", "add", "-q", "--no-checkout", worktree)
		r.Run("cp", "-al", "src", worktree)
		r.Write(worktree+"/new", name+"\n")
	}
	// Each link has changed the files' times.
	r.Run("git", "update-index", "--refresh")
	for _, name := range names {
		r.Run("cp", ".git/index", ".git/worktrees/"+name)
	}
}

// countGit returns a count of the times that git has been started since.
func (r rig) countGit() func() int {
	git, err := exec.LookPath("git")
	r.Check(err)
	log := r.Root + "/git.log"
	r.Write(log, "")
	r.Check(os.WriteFile(r.Bin+"/git", fmt.Appendf(nil, "#!/bin/sh\necho >> %s\nexec %s \"$@\"\n", log, git), 0o700))
	return func() int { return strings.Count(r.Read(log), "\n") }
}

func BenchmarkGit(b *testing.B) {
	names := labels("card", 20)
	plain := newRig(b)
	for _, name := range names {
		plain.session(name)
	}
	none := plain.open()

	r := newRig(b)
	r.hugeWorktrees(names)
	started := r.countGit()
	var agents []*stage.Agent
	for _, name := range names {
		a := r.AgentInPane(stage.Claude, "work")
		a.Dir = r.Root + "/" + name
		a.Event("UserPromptSubmit", `"prompt":"Review the billing export"`)
		a.Event("Stop", `"last_assistant_message":"It is ready."`)
		agents = append(agents, a)
	}
	huge := r.open()
	r.shown(huge.pane, "conflicts")
	settle := func() {
		for before := -1; before != started(); time.Sleep(3 * time.Second) {
			before = started()
		}
	}
	settle()
	atRest := started()
	time.Sleep(rest)
	judge(b, "Starts of git, 20 idle worktrees of 50,000 files", float64(started()-atRest), 0, "", fmt.Sprint(atRest, " at the start"))

	press := func(d dashboard) func(int) time.Duration {
		return func(n int) time.Duration {
			// Each turn that ends makes git look again.
			agents[n%len(agents)].Event("Stop", `"last_assistant_message":"It is ready."`)
			time.Sleep(100 * time.Millisecond)
			return timed(func() {
				d.Tmux("send-keys", "-t", d.pane, "?")
				d.shown(d.pane, []string{"past sessions", "card-0"}[n%2])
			})
		}
	}
	t := medians(41, press(huge), press(none))
	ratio(b, "Key to screen while git looks, against no git", t[0], t[1], 1.5)

	cost := func(round int) time.Duration {
		return huge.cpu(func() {
			r.Write(agents[0].Dir+"/new", strings.Repeat("changed\n", 100+round))
			agents[0].Event("Stop", `"last_assistant_message":"It is ready."`)
			r.Run("git", "-C", agents[0].Dir, "add", "new")
			settle()
		})
	}
	settle()
	among20 := medians(3, cost)[0]
	for _, a := range agents[2:] {
		a.Kill()
		r.Check(os.Remove(a.Dir + "/.git"))
	}
	settle()
	ratio(b, "CPU for one worktree's change, 20 that conflict against 2", among20, medians(3, cost)[0], 2)
}
