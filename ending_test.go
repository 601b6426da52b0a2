package main

import (
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"muster/internal/board"
	"muster/internal/delegate"
	"muster/internal/proc"
	"muster/internal/stage"
)

// stray is a command that is hard to end: it leaves its session and ignores SIGTERM. It writes its pid to a file.
func stray() {
	_, _ = syscall.Setsid()
	signal.Ignore(syscall.SIGTERM)
	if os.WriteFile(os.Args[1], []byte(strconv.Itoa(os.Getpid())+"\n"), 0o600) == nil {
		time.Sleep(2 * time.Minute)
	}
}

func awaitStray(s *stage.Stage, name string) board.Process {
	s.Until(name+" runs", func() bool { return s.Read(s.Home+"/"+name) != "" })
	pid, _ := strconv.Atoi(strings.TrimSpace(s.Read(s.Home + "/" + name)))
	info, alive := proc.Lookup(pid)
	equal(s.T, name+" lives at first", alive, true)
	return info.Process
}

// strays starts one command that has lost its parent, and one that has lost the task's mark.
const strays = `(stray "$HOME/orphan" &); env -u MUSTER_TASK stray "$HOME/unmarked" & `

func TestCancellingEndsTheTreeAndTheTasksBelow(t *testing.T) {
	s := delegating(t)
	p := claudeParent(s, "acceptEdits")
	s.Write(s.Home+"/inner", `muster delegate x 2> "$HOME/deep"; `+strays+"await never")
	outer := p.delegate(`muster delegate --access full x 2> "$HOME/more"; muster delegate --title inner - < "$HOME/inner"; await never`,
		`"title":"outer"`)
	orphan, unmarked := awaitStray(s, "orphan"), awaitStray(s, "unmarked")
	refusals := s.Read(s.Home+"/deep") + s.Read(s.Home+"/more")
	if !strings.Contains(refusals, "nests only 2 deep") || !strings.Contains(refusals, `exceeds the "edit"`) {
		t.Errorf("refusals: %s", refusals)
	}
	call[delegate.TaskReport](p, "task_cancel", `{"taskId":"`+outer.ID+`"}`)
	equal(t, "the orphan lives", proc.Alive(orphan), false)
	equal(t, "the unmarked command lives", proc.Alive(unmarked), false)
	s.Shows(s.Board, "done {outer:stopped inner:stopped}")
}

func TestALostSupervisorMeansInterrupted(t *testing.T) {
	s := delegating(t)
	s.Write(s.Home+"/.config/muster/config.toml", "[delegation]\nmax_parallel = 1\n")
	p := claudeParent(s, "default")
	first, second := p.delegate(strays+"await never"), p.delegate("say ok")
	orphan, unmarked := awaitStray(s, "orphan"), awaitStray(s, "unmarked")
	s.Until("the child is recorded", func() bool { return tasks(s)[0].Child.PID != 0 })
	equal(t, "the second task", tasks(s)[1].Status, board.TaskPending)
	proc.Signal(tasks(s)[0].Supervisor, syscall.SIGKILL)
	equal(t, "the statuses", p.ended(first.ID).Status+p.ended(second.ID).Status, "interruptedcompleted")
	s.Until("the task's processes end", func() bool {
		return !proc.Alive(tasks(s)[0].Child) && !proc.Alive(orphan) && !proc.Alive(unmarked)
	})
}
