//go:build bench

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"runtime/debug"
	"strings"
	"syscall"
	"testing"
	"time"

	"muster/internal/ledger"
	"muster/internal/store"
)

// scriptedChild runs its prompt as a shell script.
const scriptedChild = `#!/bin/sh
eval "$(cat)"
echo '{"type":"result","subtype":"success","session_id":"child-'$$'","result":"ok"}'
`

func worktreeRig(b *testing.B) rig {
	r := newRig(b)
	r.Check(os.WriteFile(r.Bin+"/claude", []byte(scriptedChild), 0o700))
	r.Write(r.Repo+"/file", "text\n")
	r.Repository()
	return r
}

// implement runs a script as a task in a new worktree, and returns the task's id.
func (r rig) implement(title, script string) string {
	reply := r.Run("muster", "delegate", "--thread", "lead", "--provider", "claude", "--workflow", "g", "--title", title,
		"--access", "edit", "--isolation", "worktree", "--wait", script)
	return strings.Fields(reply)[0]
}

// usage runs a command of muster's, and returns what it and its children used, and how much it printed.
func (r rig) usage(args ...string) (cpu time.Duration, megabytes float64, printed int) {
	// Linux starts a child's peak at its parent's, which an earlier benchmark may have raised.
	debug.FreeOSMemory()
	r.Check(os.WriteFile("/proc/self/clear_refs", []byte("5"), 0o200))
	cmd := exec.Command("muster", args...)
	cmd.Dir = r.Repo
	var out counter
	cmd.Stdout = &out
	r.Check(cmd.Run())
	used := cmd.ProcessState.SysUsage().(*syscall.Rusage)
	return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), float64(used.Maxrss) * 1024 / 1e6, int(out)
}

type counter int

func (c *counter) Write(p []byte) (int, error) {
	*c += counter(len(p))
	return len(p), nil
}

// cleaning returns the CPU time of cleaning a group whose worktrees have all been applied, in a thread with a past.
func cleaning(b *testing.B, worktrees, past int) time.Duration {
	r := worktreeRig(b)
	r.delegate("lead", "--wait", "true")
	l := ledger.Open(r.Store, store.Key("lead"))
	old := *l.Tasks()[0]
	for i, title := range labels("past", past-1) {
		old.Seq = i + 2
		old.ID = fmt.Sprintf("task-%s-%d", l.Key, old.Seq)
		old.Title = title
		r.Check(store.Write(r.Store, l.TaskPath(old.Seq), &old))
	}
	for _, title := range labels("part", worktrees) {
		r.Run("muster", "task", "apply", r.implement(title, "echo work > "+title))
	}
	cpu, _, _ := r.usage("workflow", "clean", "g", "--thread", "lead")
	if left := r.Run("git", "branch", "--list", "muster/*"); left != "" {
		b.Fatalf("cleaning has left %s", left)
	}
	return cpu
}

func BenchmarkClean(b *testing.B) {
	t := medians(3,
		func(int) time.Duration { return cleaning(b, 50, 3000) },
		func(int) time.Duration { return cleaning(b, 5, 300) })
	ratio(b, "CPU to clean 50 worktrees, against a tenth of all", t[0], t[1], 11)
}

func BenchmarkDiff(b *testing.B) {
	r := worktreeRig(b)
	for _, c := range []struct {
		what, script string
		least        int
	}{
		{"100 binaries", "for n in $(seq 100); do head -c 10000000 /dev/urandom > $n; done", 1e9},
		{"one binary", "head -c 1000000000 /dev/urandom > one", 1},
	} {
		id := r.implement(c.what, c.script+"; git -c core.compression=0 add .; git commit -qm Large")
		cpu, megabytes, printed := r.usage("task", "diff", id)
		if printed < c.least {
			b.Fatalf("the patch has %d bytes", printed)
		}
		judge(b, "Memory of task diff, 1 GB in "+c.what, megabytes, 100, "MB", fmt.Sprint(cpu.Round(time.Millisecond), " of CPU"))
	}
}
