package worktrees

import (
	"strings"
	"testing"

	"muster/internal/board"
	"muster/internal/delegate"
	"muster/internal/ledger"
	"muster/test/rig"
)

// queue delegates a script to the group g. It ends with exit, since muster may add to the prompt.
func queue(p *rig.Parent, title, script string, fields ...string) delegate.TaskReport {
	p.T.Helper()
	return p.Delegate(script+"; exit", append(fields, rig.In(title))...)
}

func TestAWorktreeStartsFromWhatTheParentSees(t *testing.T) {
	_, p, sh := harvesting(t)
	sh(`echo plan > plan; echo staged > staged; git add staged; echo 21 >> a; echo KEY=1 > .env.local; echo x > x.log`)
	const state = `git rev-parse HEAD; git status -s; git stash list; cksum .git/index`
	before := sh(state)
	task := p.Delegate(`seen=$(echo * .env*); rm plan; echo 22 >> a; say "$seen"`, rig.In("api"), rig.OwnWorktree, rig.Waiting)
	rig.Equal(t, "what it saw", task.Result, "a plan staged .env*")
	rig.Equal(t, "a note on the secret", rig.HasNote(task.Notes, ".env.local"), true)
	rig.Equal(t, "the parent's repository", sh(state), before)
	rig.Equal(t, "its changes", [2]int{task.Changes.Files, task.Changes.Insertions}, [2]int{2, 1})

	sh(`rm staged; git rm -q --cached staged; sed -i.log 1d a`)
	applied := rig.Call[delegate.ApplyReport](p, "task_apply", rig.Naming(task))
	rig.Equal(t, "what was applied", strings.Join(append(applied.Files, applied.Notes...), " "), "a plan")
	rig.Equal(t, "the files", sh(`echo *; sed -n '1p;$p' a`), "a a.log x.log\n2\n22")
	old := p.Delegate(`say $(wc -l < a)`, `"base":"HEAD"`, rig.Waiting)
	rig.Equal(t, "the lines at HEAD", old.Result, "20")
}

func TestAPipelineRunsInOrderAndAppliesOnce(t *testing.T) {
	s, p, sh := harvesting(t)
	plan := queue(p, "plan", `await go; echo steps > plan; say 'Do \"this\".'`)
	api := queue(p, "api", `cp plan api; sed -i.log 1s/.*/api/ a; say built`, rig.OwnWorktree, rig.After(plan))
	review := queue(p, "review", `muster task diff > "$HOME/diff"; say fine`, rig.InWorktreeOf(api), `"access":"read"`)
	cli := queue(p, "cli", `cp api cli; echo "$prompt" > "$HOME/prompt"; say built`, rig.After(plan, review))
	docs := queue(p, "docs", `cp api docs; sed -i.log 1s/.*/docs/ a; say built`, rig.After(api))
	rig.Equal(t, "what the reviewer waits for", review.Activity, "after api")
	s.Write(s.Home+"/go", "")
	cli, docs = p.Ended(cli.ID), p.Ended(docs.ID)
	rig.Equal(t, "its own files", cli.Changes.Files, 1)
	rig.Equal(t, "the diff that was reviewed", sh(`grep '^+++' ~/diff`), "+++ b/a\n+++ b/api")
	rig.Equal(t, "the first answer", strings.Contains(s.Read(s.Home+"/prompt"), `"title":"plan","answer":"Do \"this\"."}`), true)

	rig.Equal(t, "the first apply", apply(p, docs), "a api docs")
	sh(`echo mine > api`)
	rig.Equal(t, "the second", apply(p, cli), "cli")
	rig.Equal(t, "the third", apply(p, api), "")
	rig.Equal(t, "the files", sh(`head -1 a; cat api cli`), "docs\nmine\nsteps")
	rig.Equal(t, "that api reads as applied", p.Ended(api.ID).Applied, true)
	p.Clean()
	rig.Equal(t, "the branch whose work was overwritten", sh(`git branch --list 'muster/*'`), "muster/g/api")
	late := queue(p, "late", `say $(cat api)`, rig.After(api), rig.Waiting)
	rig.Equal(t, "what follows cleaned work", late.Result, "mine")
}

func TestWorkThatCannotBeMergedToStartFromHasAWayOut(t *testing.T) {
	_, p, sh := harvesting(t)
	left, right := implement(p, "left", `sed -i.log 1s/.*/left/ a`), implement(p, "right", `sed -i.log 1s/.*/right/ a`)
	both := queue(p, "both", `say ran`, rig.After(left, right))
	review := queue(p, "review", `say $(head -1 a) $(cat both)`, rig.InWorktreeOf(both), rig.After(both))
	both = p.Ended(both.ID)
	rig.Equal(t, "its failure", *both.Failure, board.TaskFailure{Kind: board.FailedAtConflict})
	rig.Equal(t, "that it names the task", strings.Contains(both.Error, right.ID), true)
	rig.Equal(t, "the review", p.Ended(review.ID).Activity, "held: both failed")

	apply(p, left)
	p.Refuses("task_apply", rig.Naming(right), "conflict")
	p.Delegate(`{ echo settled; seq 2 20; } > a; say ok; exit`, rig.Continuing(right), rig.Waiting)
	both = queue(p, "both", `echo new > both; say ok`, rig.After(left, right), rig.Waiting)
	rig.Equal(t, "what the reviewer saw, in the retry's worktree", p.Ended(review.ID).Result, "settled new")
	apply(p, both)
	rig.Equal(t, "the files", sh(`head -1 a; cat both`), "settled\nnew")
}

func TestSettlingAConflictKeepsTheWorkThatCameBefore(t *testing.T) {
	_, p, sh := harvesting(t)
	first := implement(p, "first", `sed -i.log 1s/.*/first/ a`)
	second := queue(p, "second", `sed -i.log 20s/.*/second/ a; say ok`, rig.After(first), rig.Waiting)
	sh(`sed -i.log 1s/.*/mine/ a`)
	p.Refuses("task_apply", rig.Naming(second), "That is the work of "+first.ID)
	sh(`git checkout -q a; sed -i.log 20s/.*/mine/ a`)
	p.Refuses("task_apply", rig.Naming(second), "continue")
	settled := p.Delegate(`sed -i.log '/^[<=>]\{7\}/d' a; say $(head -1 a); exit`, rig.Continuing(second), rig.Waiting)
	rig.Equal(t, "the first line in the worktree", settled.Result, "first")
	apply(p, second)
	rig.Equal(t, "the file", sh(`sed -n '1p;20,$p' a`), "first\nsecond\nmine")
}

func TestNoTaskStartsOnSettingsThatAPredecessorChanged(t *testing.T) {
	_, p, _ := harvesting(t)
	first := implement(p, "first", `mkdir .claude; echo {} > .claude/settings.json`)
	second := queue(p, "second", `say ran`, rig.After(first), rig.Waiting)
	rig.Equal(t, "that it was refused", second.Status == ledger.TaskFailed && strings.Contains(second.Error, "settings.json"), true)
}

func TestBestOfThree(t *testing.T) {
	_, p, sh := harvesting(t)
	small, none := implement(p, "small", `echo 1 > one; git mv a b`), implement(p, "none", `true`)
	large := implement(p, "large", `mkdir d; seq 5000 | sed 's/$/ é/' > d/long; head -c 9000 /dev/zero | tr '\0' x > wide`)
	diff := func(task delegate.TaskReport, fields string) delegate.DiffReport {
		return rig.Call[delegate.DiffReport](p, "task_diff", `{"taskId":"`+task.ID+`"`+fields+`}`)
	}
	rig.Equal(t, "the files", rig.JSON(diff(small, "").Files),
		`[{"path":"b","insertions":0,"deletions":0},{"path":"one","insertions":1,"deletions":0}]`)
	rig.Equal(t, "the files of a folder", len(diff(large, `,"paths":["d"]`).Files), 1)
	page := diff(large, "")
	whole := page.Patch
	for page.More {
		page = diff(large, `,"offset":`+rig.JSON(page.Next))
		whole += page.Patch
	}
	rig.Equal(t, "that the pages make the patch", strings.TrimSpace(whole) == sh(`muster task diff `+large.ID), true)
	p.Refuses("task_diff", `{}`, "name a task")
	p.Refuses("task_diff", `{"taskId":"`+small.ID+`","paths":["../x"]}`, "not a path from the top")

	p.Refuses("workflow_update", `{"id":"g","discard":["`+large.ID+`","task-x"]}`, "no task")
	apply(p, small)
	reply := rig.Call[delegate.GroupReport](p, "workflow_update", `{"id":"g","clean":true,"discard":["`+large.ID+`","`+none.ID+`"]}`)
	rig.Equal(t, "removed, kept and rows", [3]int{len(reply.Cleaned.Removed), len(reply.Cleaned.Kept), len(reply.Agents)}, [3]int{3, 0, 0})
	rig.Equal(t, "what is left", sh(`git branch --list 'muster/*'; git worktree list | sed 1d`), "")
	rig.Equal(t, "the way back", apply(p, large), "d/long wide")
}
