package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"muster/internal/board"
	"muster/internal/config"
	"muster/internal/proc"
)

func TestAMistakeInTheSettingsStopsNoWork(t *testing.T) {
	s := delegating(t)
	s.Write(config.Path(), "[delegation]\nmax_parallel = 1\n")
	early := claudeParent(s, "default")
	first := early.delegate("await never", in("first"))
	s.Until("the child runs", func() bool { return tasks(s)[0].Child.PID != 0 })

	s.Write(config.Path(), "[delegation]\nmax_children = 1\n")
	second := early.delegate("say ok", in("second"))
	late := claudeParent(s, "default")
	late.refuses("delegate_task", `{"task":"x"}`, `line 2: unknown key "delegation.max_children"`)
	report, err := exec.Command("muster", "doctor").CombinedOutput()
	if err == nil || !strings.Contains(string(report), "max_children") || !strings.Contains(string(report), "is writable") {
		t.Errorf("doctor: %v\n%s", err, report)
	}
	s.Run("muster", "task", "cancel", first.ID)
	equal(t, "the child lives", proc.Alive(tasks(s)[0].Child), false)
	equal(t, "the queued task", late.ended(second.ID).Result, "ok")
	equal(t, "it waited for its place", tasks(s)[1].StartedAt.Before(tasks(s)[0].EndedAt), false)

	s.Write(config.Path(), "")
	equal(t, "a task after the correction", late.delegate("say ok", waiting).Status, board.TaskCompleted)
}

func TestAnUpgradeUnderARunningServerBreaksNothing(t *testing.T) {
	s := delegating(t)
	built, err := exec.LookPath("muster")
	s.Check(err)
	release := func(version string) {
		s.Check(os.MkdirAll(s.Root+"/"+version, 0o700))
		s.Run("cp", built, s.Root+"/"+version+"/muster")
		s.Run("ln", "-sf", s.Root+"/"+version+"/muster", s.Bin+"/muster")
	}
	release("1.0")
	s.Write(config.Path(), "[delegation]\nmax_parallel = 1\n")
	p := claudeParent(s, "default")
	p.delegate("await go; say ok")
	queued := p.delegate(`say "$(echo "$*" | grep -c ` + s.Root + `/bin/muster)"`)

	release("1.1")
	s.Check(os.RemoveAll(s.Root + "/1.0"))
	s.Write(s.Home+"/go", "")
	equal(t, "whether a queued child is told the link", p.ended(queued.ID).Result, "1")
	equal(t, "a new task", p.delegate("say ok", waiting).Result, "ok")
}
