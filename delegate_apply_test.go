package main

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"

	"muster/internal/board"
	"muster/internal/delegate"
	"muster/internal/proc"
	"muster/internal/stage"
	"muster/internal/store"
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

	again := call[delegate.ApplyReport](p, "task_apply", `{"taskId":"`+fix.ID+`","again":true}`)
	equal(t, "what comes again", strings.Join(again.Files, " "), "n")

	cleaned := p.clean()
	if len(cleaned.Removed) != 1 || len(cleaned.Kept) > 0 || strings.Join(cleaned.Removed[0].Ignored, " ") != "x.log" {
		t.Errorf("cleaned %+v", cleaned)
	}
	equal(t, "what is left", sh(`git branch --list 'muster/*'; git worktree list | sed 1d; ls `+task.Worktree+`* 2>/dev/null || true`), "")
	equal(t, "what a second cleaning removes", len(p.clean().Removed), 0)
	equal(t, "that the patch outlasts it", strings.Contains(s.Run("muster", "task", "diff", fix.ID), "+second"), true)
	equal(t, "what the trash holds", sh(`cat `+cleaned.Removed[0].Trash+`/x.log`), "x")
	sh(`git checkout -q a; rm n; git reflog expire --expire=now --all; git gc -q --prune=now`)
	equal(t, "what comes from the kept tip", p.apply(task), "a n")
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
		{"rebase", `git commit -q --allow-empty -m more; GIT_SEQUENCE_EDITOR='echo break >' git rebase -qi main`,
			"`git rebase` is unfinished"},
		{"huge", `dd if=/dev/null of=huge.log bs=1 seek=3000000000 2>/dev/null`, "over 2 GB"},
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

func TestAFollowUpSettlesAConflict(t *testing.T) {
	_, p, sh := harvesting(t)
	api, cli := p.implement("api", `echo api >> a`), p.implement("cli", `echo cli >> a`)
	p.apply(api)
	sh(`echo mine > notes; echo secret > .env.local`)
	p.refuses("task_apply", naming(cli), `continue: "`+cli.ID)
	equal(t, "what cleaning keeps after a conflict", len(p.cleanedBranches(cli)), 0)

	cli = p.implement("cli", `echo cli >> a`)
	p.refuses("task_apply", naming(cli), "conflict")
	idle := p.delegate(`echo "$prompt" > "$HOME/prompt"; say ok; exit`, waiting, continuing(cli))
	if !strings.Contains(strings.Join(idle.Notes, " "), "conflicts in a") {
		t.Errorf("a follow-up that settled nothing has the notes %q", idle.Notes)
	}
	if !strings.Contains(sh(`cat "$HOME/prompt"`), `- "a"`) {
		t.Errorf("the child was told %q", sh(`cat "$HOME/prompt"`))
	}
	p.refuses("task_apply", naming(cli), "unfinished")
	settled := p.delegate(`(seq 20; echo api; echo cli) > a; say "$(echo $(ls -A))"`, waiting, continuing(idle))
	equal(t, "what the child saw", settled.Result, ".git .gitignore a notes")
	equal(t, "its own changes", diffstat(settled.Changes), "1 +1 -0")
	sh(`echo edited > notes`)
	equal(t, "the files", p.apply(settled), "a")
	equal(t, "the result", sh(`tail -2 a; cat notes`), "api\ncli\nedited")
	equal(t, "the branches that go", len(p.cleanedBranches(api))+len(p.cleanedBranches(cli)), 2)
}

// cleanedBranches cleans a task as a person would, and returns the branches that went.
func (p *parent) cleanedBranches(task delegate.TaskReport) (branches []string) {
	var cleaned delegate.Cleaning
	p.Check(json.Unmarshal([]byte(p.Run("muster", "task", "clean", "--json", task.ID)), &cleaned))
	for _, r := range cleaned.Removed {
		if r.DeletedAt != "" {
			branches = append(branches, r.Branch)
		}
	}
	return branches
}

func TestEveryReportNamesWhatIsAmiss(t *testing.T) {
	s, p, _ := harvesting(t)
	first := p.implement("one", `git switch -qc fix; echo n > n; git init -q tool; echo x > x.log`)
	p.delegate(`echo half > half; exit 3`, waiting, continuing(first))
	for report, text := range map[string]string{
		"task status":     s.Run("muster", "task", "status", first.ID),
		"task diff":       s.Run("muster", "task", "diff", first.ID),
		"show":            s.Run("muster", "show", "--json", first.ID),
		"workflow status": strings.Join(p.group().Agents[0].Notes, " ") + " is " + p.group().Agents[0].State,
		"task apply":      s.Run("muster", "task", "apply", first.ID),
	} {
		for _, want := range []string{"HEAD was left on fix", "tool/ (a repository", "is failed"} {
			if !strings.Contains(text, want) {
				t.Errorf("%s lacks %q: %s", report, want, text)
			}
		}
	}
}

func TestACopyOfTheUsersSettingsLocksNothing(t *testing.T) {
	s, p, sh := harvesting(t)
	sh(`echo KEY=1 > .env; echo .env >> .git/info/exclude`)
	task := p.implement("one", `cp `+s.Repo+`/.env .; echo n > n`)
	equal(t, "the reviewer's answer", p.delegate("say ran", waiting, inWorktreeOf(task)).Result, "ran")
	equal(t, "the files", p.apply(task), "n")
	sh(`echo MORE=2 >> ` + task.Worktree + `/.env`)
	p.refuses("task_apply", naming(task), ".env")
}

func TestAMovedRepositoryKeepsItsTasks(t *testing.T) {
	s, p, sh := harvesting(t)
	live, cleaned := p.implement("live", `echo l > l`), p.implement("cleaned", `echo c > c`)
	p.cleanedBranches(cleaned)
	s.Check(os.Rename(s.Repo, s.Root+"/store"))
	s.Repo = s.Home
	if _, err := s.Try("muster", "task", "diff", live.ID); err == nil || !strings.Contains(err.Error(), "if that was moved") {
		t.Errorf("from elsewhere: %v", err)
	}
	s.Repo = s.Root + "/store"
	followUp := sh(`muster delegate --thread ` + p.Thread + ` --wait --continue ` + live.ID + ` 'git status -s; echo m > m; say $?'`)
	equal(t, "that git works for a follow-up", strings.HasSuffix(followUp, "\n0"), true)
	equal(t, "the list", strings.Contains(sh(`muster workflow list`), " g "), true)
	sh(`muster task apply --clean ` + live.ID + `; muster task apply --clean ` + cleaned.ID)
	equal(t, "what came, and what is left", sh(`cat l m c; git branch --list 'muster/*'; git worktree list | sed 1d`), "l\nm\nc")
}

func TestAWorktreeWhoseMakerWasKilledGoes(t *testing.T) {
	s, p, sh := harvesting(t)
	sh(`echo 'a filter=kill' > .git/info/attributes; git config filter.kill.smudge 'kill -9 $(cat "$HOME/pid"); cat'`)
	_, err := s.Try("sh", "-c", `echo $$ > "$HOME/pid"; exec muster delegate --thread x --provider claude --isolation worktree 'say ok'`)
	const left = `git branch --list 'muster/*'; git worktree list | sed 1d`
	if err == nil || sh(left) == "" {
		t.Fatalf("it was not killed half-way: %v", err)
	}
	s.Until("git has finished", func() bool { return sh(`ls .git/worktrees/*/index 2>/dev/null || true`) != "" })
	p.delegate("say ok", waiting)
	equal(t, "what is left", sh(left+`; ls `+s.Store.Dir(store.Worktrees)), "")
}

func TestAChildInheritsNoRepositoryFromAHook(t *testing.T) {
	_, _, sh := harvesting(t)
	reply := sh(`GIT_DIR=$PWD/.git GIT_INDEX_FILE=$PWD/.git/index GIT_WORK_TREE=$PWD ` +
		`muster delegate --thread x --provider claude --isolation worktree --wait 'say "[$(env | grep ^GIT_)]"'`)
	equal(t, "that it has none", strings.HasSuffix(reply, "[]"), true)
}
