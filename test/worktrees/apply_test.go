package worktrees

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"

	"muster/internal/board"
	"muster/internal/delegate"
	"muster/internal/ledger"
	"muster/internal/proc"
	"muster/internal/store"
	"muster/test/rig"
	"muster/test/stage"
)

// harvesting returns a parent that may edit, in a repository with a file a of twenty lines, and a way to run scripts there.
func harvesting(t *testing.T) (*stage.Stage, *rig.Parent, func(string) string) {
	s := rig.Delegating(t)
	sh := func(script string) string { return strings.TrimSpace(s.Run("sh", "-ec", script)) }
	sh(`seq 20 > a; echo '*.log' > .gitignore`)
	s.Repository()
	return s, rig.ClaudeParent(s, "acceptEdits"), sh
}

// implement has a script run to its end in a new worktree of the group g.
func implement(p *rig.Parent, title, script string) delegate.TaskReport {
	p.T.Helper()
	return p.Delegate(script+"; say ok", rig.In(title), rig.OwnWorktree, rig.Waiting)
}

func apply(p *rig.Parent, task delegate.TaskReport) string {
	p.T.Helper()
	return strings.Join(rig.Call[delegate.ApplyReport](p, "task_apply", rig.Naming(task)).Files, " ")
}

func TestApplyingBringsWorkHomeOnce(t *testing.T) {
	s, p, sh := harvesting(t)
	task := implement(p, "one", `echo first >> a; echo n > n; echo x > x.log`)
	sh(`(echo user; cat a) > ../a; mv ../a a`)
	rig.Equal(t, "that the patch has the work", strings.Contains(s.Run("muster", "task", "diff", task.ID), "+first"), true)
	rig.Equal(t, "the files", apply(p, task), "a n")
	rig.Equal(t, "the status", sh(`git status --porcelain`), "M a\n?? n")
	sh(`rm n`)
	rig.Equal(t, "the files of a repeat", apply(p, task), "")

	fix := p.Delegate(`(seq 20; echo second) > a; say ok`, rig.In("fix"), `"worktreeOf":"`+task.ID+`"`, rig.Waiting)
	rig.Equal(t, "the files of a fix", apply(p, fix), "a")
	rig.Equal(t, "the ends of a", sh(`head -1 a; tail -2 a`), "user\n20\nsecond")

	again := rig.Call[delegate.ApplyReport](p, "task_apply", `{"taskId":"`+fix.ID+`","again":true}`)
	rig.Equal(t, "what comes again", strings.Join(again.Files, " "), "n")

	cleaned := p.Clean()
	if len(cleaned.Removed) != 1 || len(cleaned.Kept) > 0 || strings.Join(cleaned.Removed[0].Ignored, " ") != "x.log" {
		t.Errorf("cleaned %+v", cleaned)
	}
	left := sh(`git branch --list 'muster/*'; git worktree list | sed 1d; ls ` + task.Worktree + `* 2>/dev/null || true`)
	rig.Equal(t, "what is left", left, "")
	rig.Equal(t, "what a second cleaning removes", len(p.Clean().Removed), 0)
	rig.Equal(t, "that the patch outlasts it", strings.Contains(s.Run("muster", "task", "diff", fix.ID), "+second"), true)
	rig.Equal(t, "what the trash holds", sh(`cat `+cleaned.Removed[0].Trash+`/x.log`), "x")
	sh(`git checkout -q a; rm n; git reflog expire --expire=now --all; git gc -q --prune=now`)
	rig.Equal(t, "what comes from the kept tip", apply(p, task), "a n")
}

func TestApplyingGoesOnFromAMergeByGit(t *testing.T) {
	_, p, sh := harvesting(t)
	task := implement(p, "one", `echo first > n`)
	sh(`git merge -q ` + task.Branch + `; echo second > ` + task.Worktree + `/n`)
	rig.Equal(t, "the files", apply(p, task), "n")
	rig.Equal(t, "n", sh(`cat n`), "second")
}

func TestApplyingIsRefused(t *testing.T) {
	s, p, sh := harvesting(t)
	clash := implement(p, "clash", `echo child >> a; echo n > n`)
	sh(`echo user >> a; mkdir conf; ln -s conf .claude`)
	before := sh(`git status --porcelain -uall; cat a`)
	p.Refuses("task_apply", rig.Naming(clash), "working tree: a.")
	p.Refuses("task_apply", `{"taskId":"x"}`, "no task")
	p.Refuses("task_apply", rig.Naming(p.Delegate("say ok", rig.Waiting)), "no worktree")
	p.Refuses("task_apply", rig.Naming(p.Delegate("await never", rig.OwnWorktree)), "is still")
	p.Refuses("task_apply", rig.Naming(implement(p, "linked", `mkdir conf; echo {} > conf/settings.json`)), ".claude/settings.json")
	settings := implement(p, "settings", `echo {} > .mcp.json`)
	p.Refuses("task_apply", rig.Naming(settings), ".mcp.json")
	p.Refuses("task_apply", rig.Naming(implement(p, "ignored", `echo .mcp.json >> .gitignore; echo {} > .mcp.json`)), ".mcp.json")
	p.Refuses("workflow_update", `{"id":"typo","clean":true}`, "no workflow")
	rig.ClaudeParent(s, "acceptEdits").Refuses("task_apply", rig.Naming(clash), "another thread")
	p.Event("Stop", `"permission_mode":"plan"`)
	p.Refuses("task_apply", rig.Naming(clash), `needs "edit"`)
	p.Refuses("workflow_update", `{"id":"g","clean":true}`, `needs "edit"`)
	rig.Equal(t, "the working tree", sh(`git status --porcelain -uall; cat a`), before)
	rig.Equal(t, "what a person applies", sh(`muster task apply `+settings.ID), "applied: .mcp.json")
}

func TestCleaningKeepsWhatItWouldLose(t *testing.T) {
	s, p, sh := harvesting(t)
	sh(`git init -q ../lib; cd ../lib; echo l > l; git add l; git commit -qm l`)
	sh(`git -c protocol.file.allow=always submodule -q add "$PWD/../lib" lib; git commit -qm lib`)
	reasons := map[string]string{}
	for _, test := range [][3]string{
		{"unapplied", `echo n > n`, "neither applied nor merged"},
		{"shared", `echo s > s; git add s; git commit -qm s; git branch muster/g/copy`, "neither applied nor merged"},
		{"rebase", `git commit -q --allow-empty -m more; GIT_SEQUENCE_EDITOR='echo break >' git rebase -qi main`,
			"`git rebase` is unfinished"},
		{"huge", `dd if=/dev/null of=huge.log bs=1 seek=3000000000 2>/dev/null`, "over 2 GB"},
		{"submodule", `echo more >> lib/l`, "submodule lib"},
		{"submodule commit", `git -C lib commit -q --allow-empty -m more`, "submodule lib"},
		{"nested", `git init -q r.log`, "another repository"},
		{"locked", `git worktree lock .`, "locked"},
		{"overlooked", `git update-index --skip-worktree a; echo more >> a`, "skip-worktree"},
	} {
		reasons[implement(p, test[0], test[1]).ID] = test[2]
	}
	reasons[p.Delegate("await never", rig.In("busy"), rig.OwnWorktree).ID] = "in use by task"
	moved := implement(p, "moved", "true")
	sh(`mv ` + moved.Worktree + ` ../moved; git -C ../moved worktree repair`)
	reasons[moved.ID] = "checked out in"
	implement(p, "empty", "true")
	sh(`git merge -q ` + implement(p, "merged", "echo m > m").Branch)

	cleaned := p.Clean()
	rig.Equal(t, "how many stay", len(cleaned.Kept), len(reasons))
	for _, kept := range cleaned.Kept {
		if want := reasons[kept.Task]; want == "" || !strings.Contains(kept.Reason, want) {
			t.Errorf("%+v, want %q", kept, want)
		}
		sh(`git rev-parse --verify ` + kept.Branch + `; ls ` + kept.Worktree)
	}
	rig.Equal(t, "how many go", len(cleaned.Removed), 4)
	rig.Equal(t, "the spent branches", sh(`git branch --list '*/empty' '*/merged'`), "")
	rig.Equal(t, "work on a branch alone", sh(`muster task apply --clean `+cleaned.Removed[0].Task+` >/dev/null; cat n`), "n")
	s.Run("git", "-C", "../moved", "status")
}

func TestTheFirstReleasesWorktreesComeHome(t *testing.T) {
	s, p, sh := harvesting(t)
	task := p.Delegate("say ok", rig.Waiting)
	path := s.Root + "/old"
	sh(`git worktree add -q -b muster/old ` + path + `; echo old > ` + path + `/n; git commit -q --allow-empty -m later`)
	record := rig.Tasks(s)[0]
	record.Worktree = path
	record.Dir = path
	record.Branch = "muster/old"
	s.Check(ledger.Open(s.Store, ledger.KeyOf(s.Store, p.Thread)).SaveTask(record))
	sh(`muster task diff ` + task.ID + ` | git apply --check`)
	report := rig.Call[delegate.ApplyReport](p, "task_apply", `{"taskId":"`+task.ID+`","clean":true}`)
	rig.Equal(t, "n", sh(`cat n`), "old")
	rig.Equal(t, "where the branch was", report.Cleaned.Removed[0].DeletedAt, report.Commit)
	want := board.Changes{Base: sh(`git rev-parse HEAD~`), Commit: report.Commit, Files: 1, Insertions: 1}
	rig.Equal(t, "the changes", *p.Ended(task.ID).Changes, want)
	_, err := os.Stat(path)
	rig.Equal(t, "that the worktree has gone", os.IsNotExist(err), true)
}

func TestWhatAChildDelegatedIsAWriterInItsWorktree(t *testing.T) {
	s, p, sh := harvesting(t)
	outer := implement(p, "outer", `muster delegate 'await go; echo inner > n; say ok' >&2`)
	p.Refuses("task_apply", rig.Naming(outer), "is still")
	fix := p.Delegate(`say "$(cat n)"`, rig.InWorktreeOf(outer))
	s.Write(s.Home+"/go", "")
	rig.Equal(t, "what the next writer found", p.Ended(fix.ID).Result, "inner")
	rig.Equal(t, "the files", apply(p, outer), "n")
	rig.Equal(t, "n", sh(`cat n`), "inner")
}

func TestApplyingWaitsForAWriterOfTheThreadThatTookOver(t *testing.T) {
	s, old, _ := harvesting(t)
	built := implement(old, "builder", `echo n > n`)
	_ = old.Session.Close()
	heir := rig.ClaudeParent(s, "acceptEdits")
	rig.Call[delegate.GroupReport](heir, "workflow_update", `{"id":"g","from":"`+old.Thread+`"}`)
	fix := heir.Delegate("await never", rig.InWorktreeOf(built))
	heir.Refuses("task_apply", rig.Naming(built), fix.ID)
}

func TestARefusedCleaningTakesNothingOver(t *testing.T) {
	s, old, _ := harvesting(t)
	implement(old, "builder", "true")
	_ = old.Session.Close()
	reader := rig.ClaudeParent(s, "default")
	reader.Refuses("workflow_update", `{"id":"g","clean":true,"from":"`+old.Thread+`"}`, `needs "edit"`)
	reader.Refuses("workflow_status", `{"id":"g"}`, "no workflow")
}

func TestWhatIsAppliedIsWhatTheDiffShowed(t *testing.T) {
	s, p, sh := harvesting(t)
	task := implement(p, "one", `echo shown > n; git replace $(git hash-object -w n) $(echo hidden | git hash-object -w --stdin)`)
	rig.Equal(t, "that the patch has the work", strings.Contains(s.Run("muster", "task", "diff", task.ID), "+shown"), true)
	apply(p, task)
	rig.Equal(t, "n", sh(`cat n`), "shown")
}

func TestCleaningSparesAWorktreeThatAShellIsIn(t *testing.T) {
	if proc.Dir(os.Getpid()) == "" {
		t.Skip("the system does not tell a process's directory")
	}
	s, p, _ := harvesting(t)
	shell := exec.Command("sh")
	shell.Dir = implement(p, "one", "true").Worktree
	keys, err := shell.StdinPipe()
	s.Check(err)
	s.Check(shell.Start())
	kept := p.Clean().Kept
	s.Check(errors.Join(keys.Close(), shell.Wait()))
	if len(kept) != 1 || !strings.Contains(kept[0].Reason, "in use by process") {
		t.Errorf("kept %+v", kept)
	}
}

func TestCleaningIsNotHeldUpByMustersOwnGit(t *testing.T) {
	for starter, kept := range map[string]int{"muster-dashboard": 0, "editor": 1} {
		t.Run(starter, func(t *testing.T) {
			s, p, _ := harvesting(t)
			const slowGit = `git -C "$0" -c 'alias.look=!echo here; cat; true' look; true`
			looker := exec.Command(s.Program(starter), "-c", slowGit, implement(p, "one", "true").Worktree)
			input, err := looker.StdinPipe()
			s.Check(err)
			output, err := looker.StdoutPipe()
			s.Check(err)
			s.Check(looker.Start())
			_, err = output.Read(make([]byte, 1))
			s.Check(err)
			cleaning := p.Clean()
			s.Check(errors.Join(input.Close(), looker.Wait()))
			rig.Equal(t, "the number kept", len(cleaning.Kept), kept)
		})
	}
}

func TestCleaningOneTaskNeedsEditAccess(t *testing.T) {
	s, p, _ := harvesting(t)
	task := implement(p, "one", "true")
	// An agent that has not shown its mode may only read.
	rig.Connect(s, stage.Claude, "claude-code", "muster task clean "+task.ID+" --thread "+p.Thread+` > "$HOME/reply" 2>&1`)
	if reply := s.Read(s.Home + "/reply"); !strings.Contains(reply, `needs "edit"`) {
		t.Errorf("the reply is %q", reply)
	}
}

func TestACommitThatFailedIsReportedUntilItIsMade(t *testing.T) {
	_, p, sh := harvesting(t)
	const lock = `"$(git rev-parse --git-common-dir)/refs/heads/muster/g/one.lock"`
	task := implement(p, "one", `echo n > n; mkdir -p `+lock+`/stuck`)
	rig.Equal(t, "that the failure is reported", strings.Contains(task.Error, "could not be committed"), true)
	rig.Equal(t, "that its worktree stays", len(p.Clean().Removed) == 0 && sh(`cat `+task.Worktree+`/n`) == "n", true)
	sh(`rm -r ` + lock)
	rig.Equal(t, "the files", apply(p, task), "n")
	rig.Equal(t, "the error afterwards", p.Ended(task.ID).Error, "")
}

func TestAFollowUpSettlesAConflict(t *testing.T) {
	_, p, sh := harvesting(t)
	api, cli := implement(p, "api", `echo api >> a`), implement(p, "cli", `echo cli >> a`)
	apply(p, api)
	sh(`echo mine > notes; echo secret > .env.local`)
	p.Refuses("task_apply", rig.Naming(cli), `continue: "`+cli.ID)
	rig.Equal(t, "what cleaning keeps after a conflict", len(cleanedBranches(p, cli)), 0)

	cli = p.Delegate(`echo cli >> a; say ok`, rig.In("cli"), `"base":"HEAD"`, rig.Waiting)
	p.Refuses("task_apply", rig.Naming(cli), "conflict")
	idle := p.Delegate(`echo "$prompt" > "$HOME/prompt"; say ok; exit`, rig.Waiting, rig.Continuing(cli))
	if !strings.Contains(strings.Join(idle.Notes, " "), "conflicts in a") {
		t.Errorf("a follow-up that settled nothing has the notes %q", idle.Notes)
	}
	if !strings.Contains(sh(`cat "$HOME/prompt"`), `- "a"`) {
		t.Errorf("the child was told %q", sh(`cat "$HOME/prompt"`))
	}
	p.Refuses("task_apply", rig.Naming(cli), "unfinished")
	settled := p.Delegate(`(seq 20; echo api; echo cli) > a; say "$(echo $(ls -A))"`, rig.Waiting, rig.Continuing(idle))
	rig.Equal(t, "what the child saw", settled.Result, ".git .gitignore a notes")
	rig.Equal(t, "its own changes", diffstat(settled.Changes), "1 +1 -0")
	sh(`echo edited > notes`)
	rig.Equal(t, "the files", apply(p, settled), "a")
	rig.Equal(t, "the result", sh(`tail -2 a; cat notes`), "api\ncli\nedited")
	rig.Equal(t, "the branches that go", len(cleanedBranches(p, api))+len(cleanedBranches(p, cli)), 2)
}

// cleanedBranches cleans a task as a person would, and returns the branches that went.
func cleanedBranches(p *rig.Parent, task delegate.TaskReport) (branches []string) {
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
	first := implement(p, "one", `git switch -qc fix; echo n > n; git init -q tool; echo x > x.log`)
	p.Delegate(`echo half > half; exit 3`, rig.Waiting, rig.Continuing(first))
	for report, text := range map[string]string{
		"task status":     s.Run("muster", "task", "status", first.ID),
		"task diff":       s.Run("muster", "task", "diff", first.ID),
		"show":            s.Run("muster", "show", "--json", first.ID),
		"workflow status": strings.Join(p.Group().Agents[0].Notes, " ") + " is " + p.Group().Agents[0].State,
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
	task := implement(p, "one", `cp `+s.Repo+`/.env .; echo n > n`)
	rig.Equal(t, "the reviewer's answer", p.Delegate("say ran", rig.Waiting, rig.InWorktreeOf(task)).Result, "ran")
	rig.Equal(t, "the files", apply(p, task), "n")
	sh(`echo MORE=2 >> ` + task.Worktree + `/.env`)
	p.Refuses("task_apply", rig.Naming(task), ".env")
}

func TestAMovedRepositoryKeepsItsTasks(t *testing.T) {
	s, p, sh := harvesting(t)
	live, cleaned := implement(p, "live", `echo l > l`), implement(p, "cleaned", `echo c > c`)
	cleanedBranches(p, cleaned)
	s.Check(os.Rename(s.Repo, s.Root+"/store"))
	s.Repo = s.Home
	if _, err := s.Try("muster", "task", "diff", live.ID); err == nil || !strings.Contains(err.Error(), "if that was moved") {
		t.Errorf("from elsewhere: %v", err)
	}
	s.Repo = s.Root + "/store"
	followUp := sh(`muster delegate --thread ` + p.Thread + ` --wait --continue ` + live.ID + ` 'git status -s; echo m > m; say $?'`)
	rig.Equal(t, "that git works for a follow-up", strings.HasSuffix(followUp, "\n0"), true)
	rig.Equal(t, "the list", strings.Contains(sh(`muster workflow list`), " g "), true)
	sh(`muster task apply --clean ` + live.ID + `; muster task apply --clean ` + cleaned.ID)
	rig.Equal(t, "what came, and what is left", sh(`cat l m c; git branch --list 'muster/*'; git worktree list | sed 1d`), "l\nm\nc")
}

func TestAWorktreeWhoseMakerWasKilledGoes(t *testing.T) {
	s, p, sh := harvesting(t)
	sh(`echo 'a filter=kill' > .git/info/attributes; tr 1 2 < a > b; mv b a
		git config filter.kill.clean 'until ls .git/worktrees/*/muster-unprepared >&2; do sleep 0.02; done
			kill -9 $(cat "$HOME/pid"); cat'`)
	_, err := s.Try("sh", "-c", `echo $$ > "$HOME/pid"; exec muster delegate --thread x --provider claude --isolation worktree 'say ok'`)
	const left = `git branch --list 'muster/*'; git worktree list | sed 1d`
	if err == nil || sh(left) == "" {
		t.Fatalf("it was not killed half-way: %v", err)
	}
	p.Delegate("say ok", rig.Waiting)
	rig.Equal(t, "what is left", sh(left+`; ls `+s.Store.Dir(store.Worktrees)), "")
}

func TestAChildInheritsNoRepositoryFromAHook(t *testing.T) {
	_, _, sh := harvesting(t)
	reply := sh(`GIT_DIR=$PWD/.git GIT_INDEX_FILE=$PWD/.git/index GIT_WORK_TREE=$PWD ` +
		`muster delegate --thread x --provider claude --isolation worktree --wait 'say "[$(env | grep ^GIT_)]"'`)
	rig.Equal(t, "that it has none", strings.HasSuffix(reply, "[]"), true)
}
