package main

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"

	"muster/internal/board"
	"muster/internal/delegate"
	"muster/internal/proc"
	"muster/internal/stage"
)

// harvesting returns a parent that may edit, in a repository with a file a of twenty lines, and a way to run scripts there.
func harvesting(t *testing.T) (*stage.Stage, *parent, func(string) string) {
	s := delegating(t)
	sh := func(script string) string { return strings.TrimSpace(s.Run("sh", "-ec", script)) }
	sh(`seq 20 > a; echo '*.log' > .gitignore`)
	s.Repository()
	return s, claudeParent(s, "acceptEdits"), sh
}

// implement has a script run to its end in a new worktree of the group g.
func (p *parent) implement(title, script string) delegate.TaskReport {
	p.T.Helper()
	return p.delegate(script+"; say ok", in(title), ownWorktree, waiting)
}

func naming(task delegate.TaskReport) string { return `{"taskId":"` + task.ID + `"}` }

func (p *parent) apply(task delegate.TaskReport) string {
	p.T.Helper()
	return strings.Join(call[delegate.ApplyReport](p, "task_apply", naming(task)).Files, " ")
}

func (p *parent) clean() *delegate.Cleaning {
	p.T.Helper()
	return call[delegate.GroupReport](p, "workflow_update", `{"id":"g","clean":true}`).Cleaned
}

func TestApplyingBringsWorkHomeOnce(t *testing.T) {
	s, p, sh := harvesting(t)
	task := p.implement("one", `echo first >> a; echo n > n; echo x > x.log`)
	sh(`(echo user; cat a) > ../a; mv ../a a`)
	equal(t, "that the patch has the work", strings.Contains(s.Run("muster", "task", "diff", task.ID), "+first"), true)
	equal(t, "the files", p.apply(task), "a n")
	equal(t, "the status", sh(`git status --porcelain`), "M a\n?? n")
	sh(`rm n`)
	equal(t, "the files of a repeat", p.apply(task), "")

	fix := p.delegate(`(seq 20; echo second) > a; say ok`, in("fix"), `"worktreeOf":"`+task.ID+`"`, waiting)
	equal(t, "the files of a fix", p.apply(fix), "a")
	equal(t, "the ends of a", sh(`head -1 a; tail -2 a`), "user\n20\nsecond")

	cleaned := p.clean()
	if len(cleaned.Removed) != 1 || len(cleaned.Kept) > 0 || strings.Join(cleaned.Removed[0].Ignored, " ") != "x.log" {
		t.Errorf("cleaned %+v", cleaned)
	}
	equal(t, "what is left", sh(`git branch --list 'muster/*'; git worktree list | sed 1d; ls `+task.Worktree+`* 2>/dev/null || true`), "")
	equal(t, "what a second cleaning removes", len(p.clean().Removed), 0)
	equal(t, "that the patch outlasts it", strings.Contains(s.Run("muster", "task", "diff", fix.ID), "+second"), true)
	p.refuses("task_apply", naming(task), "have been removed")
}

func TestApplyingGoesOnFromAMergeByGit(t *testing.T) {
	_, p, sh := harvesting(t)
	task := p.implement("one", `echo first > n`)
	sh(`git merge -q ` + task.Branch + `; echo second > ` + task.Worktree + `/n`)
	equal(t, "the files", p.apply(task), "n")
	equal(t, "n", sh(`cat n`), "second")
}

func TestApplyingIsRefused(t *testing.T) {
	s, p, sh := harvesting(t)
	clash := p.implement("clash", `echo child >> a; echo n > n`)
	sh(`echo user >> a; mkdir conf; ln -s conf .claude`)
	before := sh(`git status --porcelain -uall; cat a`)
	p.refuses("task_apply", naming(clash), "working tree: a.")
	p.refuses("task_apply", `{"taskId":"x"}`, "no task")
	p.refuses("task_apply", naming(p.delegate("say ok", waiting)), "no worktree")
	p.refuses("task_apply", naming(p.delegate("await never", ownWorktree)), "is still")
	p.refuses("task_apply", naming(p.implement("linked", `mkdir conf; echo {} > conf/settings.json`)), ".claude/settings.json")
	settings := p.implement("settings", `echo {} > .mcp.json`)
	p.refuses("task_apply", naming(settings), ".mcp.json")
	p.refuses("task_apply", naming(p.implement("ignored", `echo .mcp.json >> .gitignore; echo {} > .mcp.json`)), ".mcp.json")
	p.refuses("workflow_update", `{"id":"typo","clean":true}`, "no workflow")
	claudeParent(s, "acceptEdits").refuses("task_apply", naming(clash), "another thread")
	p.Event("Stop", `"permission_mode":"plan"`)
	p.refuses("task_apply", naming(clash), `needs "edit"`)
	p.refuses("workflow_update", `{"id":"g","clean":true}`, `needs "edit"`)
	equal(t, "the working tree", sh(`git status --porcelain -uall; cat a`), before)
	equal(t, "what a person applies", sh(`muster task apply `+settings.ID), "applied: .mcp.json")
}

func TestCleaningKeepsWhatItWouldLose(t *testing.T) {
	s, p, sh := harvesting(t)
	sh(`git init -q ../lib; cd ../lib; echo l > l; git add l; git commit -qm l`)
	sh(`git -c protocol.file.allow=always submodule -q add "$PWD/../lib" lib; git commit -qm lib`)
	reasons := map[string]string{}
	for _, test := range [][3]string{
		{"unapplied", `echo n > n`, "neither applied nor merged"},
		{"detached", `git checkout -q --detach`, "off its branch"},
		{"submodule", `echo more >> lib/l`, "submodule lib"},
		{"submodule commit", `git -C lib commit -q --allow-empty -m more`, "submodule lib"},
		{"nested", `git init -q r.log`, "another repository"},
		{"locked", `git worktree lock .`, "locked"},
		{"overlooked", `git update-index --skip-worktree a; echo more >> a`, "skip-worktree"},
	} {
		reasons[p.implement(test[0], test[1]).ID] = test[2]
	}
	reasons[p.delegate("await never", in("busy"), ownWorktree).ID] = "in use by task"
	moved := p.implement("moved", "true")
	sh(`mv ` + moved.Worktree + ` ../moved; git -C ../moved worktree repair`)
	reasons[moved.ID] = "checked out in"
	p.implement("empty", "true")
	sh(`git merge -q ` + p.implement("merged", "echo m > m").Branch)

	cleaned := p.clean()
	equal(t, "how many stay", len(cleaned.Kept), len(reasons))
	for _, kept := range cleaned.Kept {
		if want := reasons[kept.Task]; want == "" || !strings.Contains(kept.Reason, want) {
			t.Errorf("%+v, want %q", kept, want)
		}
		sh(`git rev-parse --verify ` + kept.Branch + `; ls ` + kept.Worktree)
	}
	equal(t, "how many go", len(cleaned.Removed), 3)
	equal(t, "the spent branches", sh(`git branch --list '*/empty' '*/merged'`), "")
	equal(t, "work on a branch alone", sh(`muster task apply --clean `+cleaned.Removed[0].Task+` >/dev/null; cat n`), "n")
	s.Run("git", "-C", "../moved", "status")
}

func TestTheFirstReleasesWorktreesComeHome(t *testing.T) {
	s, p, sh := harvesting(t)
	task := p.delegate("say ok", waiting)
	path := s.Root + "/old"
	sh(`git worktree add -q -b muster/old ` + path + `; echo old > ` + path + `/n; git commit -q --allow-empty -m later`)
	record := tasks(s)[0]
	record.Worktree = path
	record.Dir = path
	record.Branch = "muster/old"
	s.Check(s.Store.Ledger(s.Store.LedgerKey(p.Thread)).SaveTask(record))
	sh(`muster task diff ` + task.ID + ` | git apply --check`)
	report := call[delegate.ApplyReport](p, "task_apply", `{"taskId":"`+task.ID+`","clean":true}`)
	equal(t, "n", sh(`cat n`), "old")
	equal(t, "where the branch was", report.Cleaned.Removed[0].DeletedAt, report.Commit)
	want := board.Changes{Base: sh(`git rev-parse HEAD~`), Commit: report.Commit, Files: 1, Insertions: 1}
	equal(t, "the changes", *p.ended(task.ID).Changes, want)
	_, err := os.Stat(path)
	equal(t, "that the worktree has gone", os.IsNotExist(err), true)
}

func TestWhatAChildDelegatedIsAWriterInItsWorktree(t *testing.T) {
	s, p, sh := harvesting(t)
	outer := p.implement("outer", `muster delegate 'await go; echo inner > n; say ok' >&2`)
	p.refuses("task_apply", naming(outer), "is still")
	fix := p.delegate(`say "$(cat n)"`, inWorktreeOf(outer))
	s.Write(s.Home+"/go", "")
	equal(t, "what the next writer found", p.ended(fix.ID).Result, "inner")
	equal(t, "the files", p.apply(outer), "n")
	equal(t, "n", sh(`cat n`), "inner")
}

func TestApplyingWaitsForAWriterOfTheThreadThatTookOver(t *testing.T) {
	s, old, _ := harvesting(t)
	built := old.implement("builder", `echo n > n`)
	_ = old.session.Close()
	heir := claudeParent(s, "acceptEdits")
	call[delegate.GroupReport](heir, "workflow_update", `{"id":"g","from":"`+old.Thread+`"}`)
	fix := heir.delegate("await never", inWorktreeOf(built))
	heir.refuses("task_apply", naming(built), fix.ID)
}

func TestARefusedCleaningTakesNothingOver(t *testing.T) {
	s, old, _ := harvesting(t)
	old.implement("builder", "true")
	_ = old.session.Close()
	reader := claudeParent(s, "default")
	reader.refuses("workflow_update", `{"id":"g","clean":true,"from":"`+old.Thread+`"}`, `needs "edit"`)
	reader.refuses("workflow_status", `{"id":"g"}`, "no workflow")
}

func TestWhatIsAppliedIsWhatTheDiffShowed(t *testing.T) {
	s, p, sh := harvesting(t)
	task := p.implement("one", `echo shown > n; git replace $(git hash-object -w n) $(echo hidden | git hash-object -w --stdin)`)
	equal(t, "that the patch has the work", strings.Contains(s.Run("muster", "task", "diff", task.ID), "+shown"), true)
	p.apply(task)
	equal(t, "n", sh(`cat n`), "shown")
}

func TestCleaningSparesAWorktreeThatAShellIsIn(t *testing.T) {
	if proc.Dir(os.Getpid()) == "" {
		t.Skip("the system does not tell a process's directory")
	}
	s, p, _ := harvesting(t)
	shell := exec.Command("sh")
	shell.Dir = p.implement("one", "true").Worktree
	keys, err := shell.StdinPipe()
	s.Check(err)
	s.Check(shell.Start())
	kept := p.clean().Kept
	s.Check(errors.Join(keys.Close(), shell.Wait()))
	if len(kept) != 1 || !strings.Contains(kept[0].Reason, "in use by process") {
		t.Errorf("kept %+v", kept)
	}
}

func TestCleaningOneTaskNeedsEditAccess(t *testing.T) {
	s, p, _ := harvesting(t)
	task := p.implement("one", "true")
	// An agent that has not shown its mode may only read.
	connect(s, stage.Claude, "claude-code", "muster task clean "+task.ID+" --thread "+p.Thread+` > "$HOME/reply" 2>&1`)
	if reply := s.Read(s.Home + "/reply"); !strings.Contains(reply, `needs "edit"`) {
		t.Errorf("the reply is %q", reply)
	}
}

func TestACommitThatFailedIsReportedUntilItIsMade(t *testing.T) {
	_, p, sh := harvesting(t)
	const lock = `"$(git rev-parse --git-common-dir)/refs/heads/muster/g/one.lock"`
	task := p.implement("one", `echo n > n; mkdir -p `+lock+`/stuck`)
	equal(t, "that the failure is reported", strings.Contains(task.Error, "could not be committed"), true)
	sh(`rm -r ` + lock)
	equal(t, "the files", p.apply(task), "n")
	equal(t, "the error afterwards", p.ended(task.ID).Error, "")
}
