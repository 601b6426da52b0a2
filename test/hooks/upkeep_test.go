package hooks

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"muster/internal/config"
	"muster/internal/ledger"
	"muster/internal/proc"
	"muster/test/rig"
)

func TestAMistakeInTheSettingsStopsNoWork(t *testing.T) {
	s := rig.Delegating(t)
	s.Write(config.Path(), "[delegation]\nmax_parallel = 1\n")
	early := rig.ClaudeParent(s, "default")
	first := early.Delegate("await never", rig.In("first"))
	s.Until("the child runs", func() bool { return rig.Tasks(s)[0].Child.PID != 0 })

	s.Write(config.Path(), "[delegation]\nmax_children = 1\n")
	second := early.Delegate("say ok", rig.In("second"))
	late := rig.ClaudeParent(s, "default")
	late.Refuses("delegate_task", `{"task":"x"}`, `line 2: unknown key "delegation.max_children"`)
	report, err := exec.Command("muster", "doctor").CombinedOutput()
	if err == nil || !strings.Contains(string(report), "max_children") || !strings.Contains(string(report), "is writable") {
		t.Errorf("doctor: %v\n%s", err, report)
	}
	s.Run("muster", "task", "cancel", first.ID)
	rig.Equal(t, "the child lives", proc.Alive(rig.Tasks(s)[0].Child), false)
	rig.Equal(t, "the queued task", late.Ended(second.ID).Result, "ok")
	rig.Equal(t, "it waited for its place", rig.Tasks(s)[1].StartedAt.Before(rig.Tasks(s)[0].EndedAt), false)

	s.Write(config.Path(), "")
	rig.Equal(t, "a task after the correction", late.Delegate("say ok", rig.Waiting).Status, ledger.TaskCompleted)
}

func TestAnUpgradeUnderARunningServerBreaksNothing(t *testing.T) {
	s := rig.Delegating(t)
	built, err := exec.LookPath("muster")
	s.Check(err)
	release := func(version string) {
		s.Check(os.MkdirAll(s.Root+"/"+version, 0o700))
		s.Run("cp", built, s.Root+"/"+version+"/muster")
		s.Run("ln", "-sf", s.Root+"/"+version+"/muster", s.Bin+"/muster")
	}
	release("1.0")
	s.Write(config.Path(), "[delegation]\nmax_parallel = 1\n")
	p := rig.ClaudeParent(s, "default")
	p.Delegate("await go; say ok")
	queued := p.Delegate(`say "$(echo "$*" | grep -c ` + s.Root + `/bin/muster)"`)

	release("1.1")
	s.Check(os.RemoveAll(s.Root + "/1.0"))
	s.Write(s.Home+"/go", "")
	rig.Equal(t, "whether a queued child is told the link", p.Ended(queued.ID).Result, "1")
	rig.Equal(t, "a new task", p.Delegate("say ok", rig.Waiting).Result, "ok")
}
