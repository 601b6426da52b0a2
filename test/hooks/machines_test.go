package hooks

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"muster/hookrecv"
	"muster/internal/ledger"
	"muster/internal/proc"
	"muster/internal/store"
	"muster/test/rig"
	"muster/test/stage"
)

func otherMachine() proc.Machine { return proc.Machine{Host: "node7", Boot: "other"} }

func TestAnotherMachinesSessionIsNeitherJudgedNorSwept(t *testing.T) {
	s := stage.New(t)
	far := s.Agent(stage.Claude)
	far.Machine = otherMachine()
	far.Event("PermissionRequest")
	// Its pid now means nothing here, and a later session of its provider is the one that a sweep would spare.
	far.Kill()
	near := s.Agent(stage.Claude)
	near.Event("SessionStart")
	near.Kill()

	hookrecv.Sweep(s.Store, time.Now().Add(7*24*time.Hour))
	s.Shows(s.Board, "blocked")
	row := s.Board().Cards[0].Sessions[0]
	rig.Equal(t, "its machine and pid", fmt.Sprint(row.Machine, " ", row.PID), "node7 0")
	if screen := s.Run("muster", "snapshot", "--width", "40"); !strings.Contains(screen, "@node7") {
		t.Error(screen)
	}

	s.Run("muster", "dismiss", row.ID)
	s.Shows(s.Board, "")
	far.Event("Stop")
	s.Shows(s.Board, "done")
}

func TestAnotherMachinesTaskHoldsNoPlaceAndIsCancelledAsARecord(t *testing.T) {
	s := rig.Delegating(t)
	s.Write(s.Home+"/.config/muster/config.toml", "[delegation]\nmax_parallel = 1\n")
	p := rig.ClaudeParent(s, "default")
	// Here, the numbers of one far task name no process, and those of the other name a bystander.
	bystander := s.Agent(stage.Codex)
	l := ledger.Open(s.Store, ledger.KeyOf(s.Store, p.Thread))
	for _, process := range []proc.Process{{PID: bystander.Process.PID, Start: 1}, bystander.Process} {
		task := &ledger.Task{
			Parent: ledger.Parent{Provider: stage.Claude, Thread: p.Thread}, Title: "far", Status: ledger.TaskRunning,
			Machine: otherMachine(), Supervisor: process, Child: process, StartedAt: time.Now(), UpdatedAt: time.Now(),
		}
		s.Check(l.Change(func() error {
			task.Seq, task.ID = l.Next()
			return l.SaveTask(task)
		}))
	}
	rig.Equal(t, "a task of this machine", p.Delegate("say ok", rig.Waiting, `"title":"near"`).Result, "ok")
	s.Shows(s.Board, "working {far:working far:working near:done}")
	rig.Equal(t, "the machine", s.Board().Cards[0].Sessions[0].Subagents[0].Machine, "node7")

	s.Run("muster", "task", "cancel", l.Tasks()[1].ID)
	s.Shows(s.Board, "working {far:working far:stopped near:done}")
	rig.Equal(t, "the bystander lives", proc.Alive(bystander.Process), true)
	bystander.Kill()
}

func TestFromAPidNamespaceATaskRunsAndCanBeCancelled(t *testing.T) {
	s := rig.Delegating(t)
	boxed := []string{"--map-root-user", "--pid", "--fork", "--mount-proc"}
	if exec.Command("unshare", append(boxed, "true")...).Run() != nil {
		t.Skip("this test needs Linux user namespaces")
	}
	p := rig.ClaudeParent(s, "default")
	task := p.Delegate("await never")
	s.Until("the child runs", func() bool { return rig.Tasks(s)[0].Child.PID != 0 })
	if out := s.Run("unshare", append(boxed, "muster", "task", "status", task.ID)...); !strings.Contains(out, " running ") {
		t.Error(out)
	}
	s.Run("unshare", append(boxed, "muster", "task", "cancel", task.ID)...)
	s.Until("the supervisor ends the child", func() bool { return !proc.Alive(rig.Tasks(s)[0].Child) })
	rig.Equal(t, "its status", p.Ended(task.ID).Status, ledger.TaskCancelled)
}

func TestAReusedPidIsAnotherProcess(t *testing.T) {
	s := rig.Delegating(t)
	heir := s.Agent(stage.Claude)
	earlier := *heir
	earlier.Process.Start--
	earlier.Event("UserPromptSubmit")
	earlier.Says("busy", "")
	s.Shows(s.Board, "exited")

	l := ledger.Open(s.Store, store.Key("t"))
	task := &ledger.Task{Status: ledger.TaskRunning, Supervisor: earlier.Process, Child: earlier.Process, StartedAt: time.Now()}
	task.Seq, task.ID = l.Next()
	s.Check(l.SaveTask(task))
	if out := s.Run("muster", "task", "cancel", task.ID); !strings.Contains(out, " interrupted") {
		t.Error(out)
	}
	rig.Equal(t, "the pid's new owner lives", proc.Alive(heir.Process), true)
}

func TestASessionFileInTheFormOfMacOS(t *testing.T) {
	for age, want := range map[time.Duration]string{0: "working", time.Hour: ""} {
		s := stage.New(t)
		began := time.Now()
		a := s.Agent(stage.Claude)
		if started := proc.StartTime(a.Process); started.Before(began.Add(-time.Second)) || started.After(time.Now()) {
			t.Fatalf("a process begun at %v is said to have begun at %v", began, started)
		}
		path := fmt.Sprintf("%s/.claude/sessions/%d.json", s.Home, a.Process.PID)
		procStart := proc.StartTime(a.Process).Add(-age).UTC().Format(time.ANSIC)
		s.Write(path, fmt.Sprintf(`{"sessionId":"t","cwd":%q,"procStart":%q,"status":"busy"}`, s.Repo, procStart))
		s.Shows(s.Board, want)
		s.Check(os.Remove(path))
	}
}
