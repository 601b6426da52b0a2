package worktrees

import (
	"strconv"
	"strings"
	"syscall"
	"testing"

	"muster/internal/board"
	"muster/internal/ledger"
	"muster/internal/proc"
	"muster/test/rig"
)

func TestAFailedCheckGoesBackToTheChild(t *testing.T) {
	s, p, sh := harvesting(t)
	sh(`git config muster.check 'echo ran >> ~/runs; echo 1 > coverage; test -e fix || { printf "\033[31mno fix\n"; exit 3; }'`)
	s.Write(s.Home+"/on-check", `echo "$* $prompt" > "$HOME/told"; [ -e ~/stubborn ] || echo 1 > fix; say again`)
	task := implement(p, "api", `echo 1 > api`)
	rig.Equal(t, "the task", rig.JSON([]any{task.Status, task.Attempt, task.Result, task.Check}),
		`["completed",1,"again",{"state":"passed","exitCode":0}]`)
	told := s.Read(s.Home + "/told")
	rig.Equal(t, "what the child was told", strings.Contains(told, "--resume child-") && strings.Contains(told, "\n\nno fix\n"), true)
	rig.Equal(t, "its work, without the check's own files", apply(p, task), "api fix")

	sh(`rm fix ~/runs; touch ~/stubborn`)
	task = implement(p, "cli", `echo 1 > cli`)
	rig.Equal(t, "the task", rig.JSON([]any{task.Status, task.Failure, task.Check, task.Result, task.Changes.Files}),
		`["failed",{"kind":"check"},{"state":"failed","exitCode":3,"tail":"no fix"},"again",1]`)
	rig.Equal(t, "the runs", sh(`wc -l < ~/runs; rm ~/runs`), "3")

	implement(p, "unchanged", `true`)
	p.Delegate(`echo 1 > x; say ok`, rig.OwnWorktree, rig.Waiting, `"check":false`)
	p.Delegate(`echo 1 > x; say ok`, rig.Waiting)
	p.Delegate(`say ok`, rig.InWorktreeOf(task), `"access":"read"`, rig.Waiting)
	rig.Equal(t, "the runs with nothing to check", s.Read(s.Home+"/runs"), "")
}

func TestACheckEndsAtItsLimitAndWithItsTask(t *testing.T) {
	ends := map[string]func(*rig.Parent, string){
		"limit":  func(*rig.Parent, string) {},
		"cancel": func(p *rig.Parent, id string) { p.Run("muster", "task", "cancel", id) },
		"kill":   func(p *rig.Parent, _ string) { proc.Signal(rig.Tasks(p.Stage)[0].Supervisor, syscall.SIGKILL) },
	}
	for name, end := range ends {
		t.Run(name, func(t *testing.T) {
			s, p, sh := harvesting(t)
			s.Write(s.Home+"/.config/muster/config.toml", "[delegation]\ncheck_retries = 0\n")
			sh(`git config muster.check 'echo $$ > ~/pid; exec sleep 600'`)
			if name == "limit" {
				sh(`git config muster.checkTimeout 2s`)
			}
			id := strings.Fields(sh(`muster delegate --thread x --provider claude --access edit --isolation worktree 'echo 1 > x; say ` +
				`ok'`))[0]
			s.Until("the check runs", func() bool { return strings.HasSuffix(s.Read(s.Home+"/pid"), "\n") })
			pid, _ := strconv.Atoi(sh(`cat ~/pid`))
			check, _ := proc.Lookup(pid)
			end(p, id)
			s.Until("the check has gone", func() bool { return !proc.Alive(check.Process) })
			task := p.Ended(id)
			rig.Equal(t, "that it has a result", task.Check != nil && task.Check.State == board.CheckFailed, name == "limit")
			rig.Equal(t, "that it failed", task.Status == ledger.TaskFailed, name == "limit")
		})
	}
}

func TestNoAgentChecksATasksWorktreeByCommand(t *testing.T) {
	s, p, sh := harvesting(t)
	written := implement(p, "api", `echo 1 > api`)
	sh(`git config muster.check 'touch ~/ran'`)
	refusal := s.Run(s.Program("claude"), "-c", `muster check "$0" 2>&1; ls ~ | grep ran; true`, written.Worktree)
	if !strings.Contains(refusal, "only a person") || strings.HasSuffix(refusal, "ran\n") {
		t.Errorf("the agent read %q", refusal)
	}
}

func TestAReaderNeverHasAChildsCodeRun(t *testing.T) {
	_, p, sh := harvesting(t)
	written := implement(p, "api", `echo 1 > api`)
	sh(`git config muster.setup 'touch ~/ran; exit 1'`)
	unprepared := p.Delegate(`say ok`, rig.After(written), rig.Waiting)
	sh(`rm ~/ran; git config muster.setup 'touch ~/ran'; git config muster.check 'touch ~/ran'`)
	p.Event("Stop", `"permission_mode":"plan"`)
	for _, place := range []string{rig.After(written), `"base":"` + written.Branch + `"`, rig.InWorktreeOf(written),
		rig.Continuing(written)} {
		rig.Equal(t, place, p.Delegate(`say $(cat api); exit`, place, rig.Waiting).Result, "1")
	}
	p.Refuses("delegate_task", `{"task":"say ok",`+rig.InWorktreeOf(unprepared)+`}`, `needs "edit" access`)
	sh(`muster task apply ` + written.ID)
	p.Delegate(`say ok`, rig.OwnWorktree, rig.Waiting)
	rig.Equal(t, "what ran", sh(`ls ~ | grep -c ran || true`), "0")

	sh(`git add .; git commit -qm Mine`)
	p.Delegate(`say ok`, rig.OwnWorktree, rig.Waiting)
	rig.Equal(t, "what ran on the user's own commit", sh(`ls ~ | grep -c ran`), "1")
}
