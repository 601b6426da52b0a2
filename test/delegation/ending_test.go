package delegation

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"muster/internal/delegate"
	"muster/internal/disk"
	"muster/internal/ledger"
	"muster/internal/proc"
	"muster/internal/store"
	"muster/test/rig"
	"muster/test/stage"
)

func awaitStray(s *stage.Stage, name string) proc.Process {
	s.Until(name+" runs", func() bool { return s.Read(s.Home+"/"+name) != "" })
	pid, _ := strconv.Atoi(strings.TrimSpace(s.Read(s.Home + "/" + name)))
	info, alive := proc.Lookup(pid)
	rig.Equal(s.T, name+" lives at first", alive, true)
	return info.Process
}

// strays starts one command that has lost its parent, and one that has lost the task's mark.
const strays = `(stray "$HOME/orphan" &); env -u MUSTER_TASK stray "$HOME/unmarked" & `

func TestCancellingEndsTheTreeAndTheTasksBelow(t *testing.T) {
	s := rig.Delegating(t)
	p := rig.ClaudeParent(s, "acceptEdits")
	s.Write(s.Home+"/inner", `muster delegate x 2> "$HOME/deep"; `+strays+"await never")
	outer := p.Delegate(`muster delegate --access full x 2> "$HOME/more"; muster delegate --title inner - < "$HOME/inner"; await never`,
		`"title":"outer"`)
	orphan, unmarked := awaitStray(s, "orphan"), awaitStray(s, "unmarked")
	refusals := s.Read(s.Home+"/deep") + s.Read(s.Home+"/more")
	if !strings.Contains(refusals, "nests only 2 deep") || !strings.Contains(refusals, `exceeds the "edit"`) {
		t.Errorf("refusals: %s", refusals)
	}
	rig.Call[delegate.TaskReport](p, "task_cancel", `{"taskId":"`+outer.ID+`"}`)
	rig.Equal(t, "the orphan lives", proc.Alive(orphan), false)
	rig.Equal(t, "the unmarked command lives", proc.Alive(unmarked), false)
	s.Shows(s.Board, "done {outer:stopped inner:stopped}")
}

func TestALostSupervisorMeansInterrupted(t *testing.T) {
	s := rig.Delegating(t)
	s.Write(s.Home+"/.config/muster/config.toml", "[delegation]\nmax_parallel = 1\n")
	p := rig.ClaudeParent(s, "default")
	first, second := p.Delegate(strays+"await never"), p.Delegate("say ok")
	orphan, unmarked := awaitStray(s, "orphan"), awaitStray(s, "unmarked")
	s.Until("the child is recorded", func() bool { return rig.Tasks(s)[0].Child.PID != 0 })
	rig.Equal(t, "the second task", rig.Tasks(s)[1].Status, ledger.TaskPending)
	proc.Signal(rig.Tasks(s)[0].Supervisor, syscall.SIGKILL)
	rig.Equal(t, "the statuses", p.Ended(first.ID).Status+p.Ended(second.ID).Status, "interruptedcompleted")
	s.Until("the task's processes end", func() bool {
		return !proc.Alive(rig.Tasks(s)[0].Child) && !proc.Alive(orphan) && !proc.Alive(unmarked)
	})
}

func TestNothingOutlivesATaskThatCompletes(t *testing.T) {
	s := rig.Delegating(t)
	p := rig.ClaudeParent(s, "default")
	task := p.Delegate("{ " + strays + "} > /dev/null 2>&1; await go; say ok")
	orphan, unmarked := awaitStray(s, "orphan"), awaitStray(s, "unmarked")
	// Where orphans go to another parent, an unmarked one is known only from the supervisor's looks, four to a second.
	s.Until("it is old enough to have been seen", func() bool { return time.Since(proc.StartTime(unmarked)) > time.Second })
	s.Write(s.Home+"/go", "")
	rig.Equal(t, "the status", p.Ended(task.ID).Status, ledger.TaskCompleted)
	rig.Equal(t, "a command lives", proc.Alive(orphan) || proc.Alive(unmarked), false)
}

func TestAChildThatHangsIsEndedUnlessItWaitsForWork(t *testing.T) {
	const working = `echo '{"type":"system","subtype":"background_tasks_changed","tasks":[{"task_id":"a"}]}'; `
	const done = `echo '{"type":"system","subtype":"background_tasks_changed","tasks":[]}'; `
	s := rig.Delegating(t)
	p := rig.ClaudeParent(s, "default")
	waiter := p.Delegate(working + "say early; await go; " + done + "say late")
	stopped := p.Delegate(working + "say kept; await never")
	s.Until("both have answered", func() bool { return rig.Tasks(s)[0].Thread != "" && rig.Tasks(s)[1].Thread != "" })
	hanger := p.Delegate("say ok; await never", rig.Waiting)
	rig.Equal(t, "the one that hangs", string(hanger.Status)+" "+hanger.Result, "completed ok")
	s.Write(s.Home+"/go", "")
	rig.Equal(t, "the one that waits", p.Ended(waiter.ID).Result, "late")
	rig.Equal(t, "the one that is cancelled", rig.Call[delegate.TaskReport](p, "task_cancel", `{"taskId":"`+stopped.ID+`"}`).Result, "kept")
}

func TestAnInterruptedTaskEndsAtItsLastSignOfLife(t *testing.T) {
	s := rig.Delegating(t)
	p := rig.ClaudeParent(s, "default")
	task := p.Delegate("await never")
	s.Until("the child is recorded", func() bool { return rig.Tasks(s)[0].Child.PID != 0 })
	lastWrite := rig.Tasks(s)[0].UpdatedAt
	key, seq, _ := ledger.ParseTaskID(task.ID)
	sign := ledger.Open(s.Store, key).SideFile(seq, "alive")
	s.Until("a later sign of life", func() bool { return disk.Stat(sign).Time().After(lastWrite) })
	proc.Signal(rig.Tasks(s)[0].Supervisor, syscall.SIGKILL)
	rig.Equal(t, "it ends after its last write", p.Ended(task.ID).EndedAt.After(lastWrite), true)
}

func TestNoDirectoryStandsInForARemovedOne(t *testing.T) {
	s := rig.Delegating(t)
	s.Write(s.Home+"/.config/muster/config.toml", "[delegation]\nmax_parallel = 1\n")
	p := rig.ClaudeParent(s, "default")
	dir := s.Repo + "/api"
	s.Check(os.Mkdir(dir, 0o700))
	p.Delegate("await go")
	p.Event("UserPromptSubmit", `"cwd":"`+dir+`"`)
	queued := p.Delegate("say ran")
	s.Check(os.Remove(dir))
	p.Refuses("delegate_task", `{"task":"say ran"}`, "is gone")
	s.Write(s.Home+"/go", "")
	if task := p.Ended(queued.ID); task.Status != ledger.TaskFailed || !strings.Contains(task.Error, "is gone") {
		t.Errorf("%+v", task)
	}
}

// Scripts that stop a server, as pg_ctl does, wait until its pid has gone. A zombie still has one.
func TestADaemonThatEndsDuringATaskIsGone(t *testing.T) {
	s := rig.Delegating(t)
	p := rig.ClaudeParent(s, "default")
	task := p.Delegate(`pid=$(sleep 120 > /dev/null 2>&1 & echo $!); kill $pid
		while kill -0 $pid 2> /dev/null; do sleep 0.02; done; say stopped; exit 3`)
	s.Until("the task ends", func() bool { return !rig.Tasks(s)[0].Status.Active() })
	rig.Equal(t, "the child's own exit", p.Ended(task.ID).Error, "claude: exit status 3: it gave no reason")
}

func TestAnAnswerIsReadWhileTheLedgerIsBusy(t *testing.T) {
	s := rig.Delegating(t)
	p := rig.ClaudeParent(s, "default")
	task := p.Delegate(`while [ ! -e "$HOME/go" ]; do echo {}; sleep 0.02; done
		seq 30000; say kept; echo > "$HOME/answered"`)
	s.Until("the child is recorded", func() bool { return rig.Tasks(s)[0].Child.PID != 0 })
	s.Check(ledger.Open(s.Store, store.Key(p.Thread)).Change(func() error {
		s.Until("the supervisor waits for the lock", func() bool { return holdsALedgersLockOpen(t, rig.Tasks(s)[0].Supervisor) })
		s.Write(s.Home+"/go", "")
		s.Until("the child has been heard out", func() bool { return s.Read(s.Home+"/answered") != "" })
		return nil
	}))
	rig.Equal(t, "the result", p.Ended(task.ID).Result, "kept")
}

func holdsALedgersLockOpen(t *testing.T, process proc.Process) bool {
	files, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", process.PID))
	if len(files) == 0 {
		t.Skip("the system does not list a process's files")
	}
	return slices.ContainsFunc(files, func(file string) bool {
		path, _ := os.Readlink(file)
		return filepath.Base(path) == "lock"
	})
}
