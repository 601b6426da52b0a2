package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"muster/internal/board"
	"muster/internal/delegate"
	"muster/internal/proc"
	"muster/internal/stage"
	"muster/internal/store"
)

const ownWorktree = `"isolation":"worktree"`

func inWorktreeOf(task delegate.TaskReport) string { return `"worktreeOf":"` + task.ID + `"` }

// repositoryParent returns a parent with edit access, in a repository that has api/main.go and ignores *.local.json.
func repositoryParent(t *testing.T) (*stage.Stage, *parent) {
	s := delegating(t)
	s.Write(s.Repo+"/api/main.go", "one\ntwo\n")
	s.Write(s.Repo+"/.gitignore", "*.local.json\n")
	s.Repository()
	return s, claudeParent(s, "acceptEdits")
}

func diffstat(c *board.Changes) string {
	if c == nil {
		return "none"
	}
	return fmt.Sprintf("%d +%d -%d", c.Files, c.Insertions, c.Deletions)
}

// rewriteRecord stores a task as something other than this muster would have left it.
func rewriteRecord(s *stage.Stage, id string, edit func(*board.Task)) {
	key, seq, _ := store.ParseTaskID(id)
	l := s.Store.Ledger(key)
	s.Until("the supervisor ends", func() bool { return !proc.Alive(l.Task(seq).Supervisor) })
	s.Check(l.Change(func() error {
		task := *l.Task(seq)
		edit(&task)
		return l.SaveTask(&task)
	}))
}

func TestWorkIsCommittedAtEveryEnding(t *testing.T) {
	const work = `echo three > api/main.go; echo new > made; touch x.local.json; echo > "$HOME/worked"; `
	for want, c := range map[board.TaskStatus]struct {
		script string
		end    func(*stage.Stage, *parent, string)
	}{
		board.TaskCompleted: {"say ok", nil},
		board.TaskFailed:    {"exit 3", nil},
		board.TaskCancelled: {"await never", func(_ *stage.Stage, p *parent, id string) {
			equal(p.T, "the reply", diffstat(call[delegate.TaskReport](p, "task_cancel", `{"taskId":"`+id+`"}`).Changes), "2 +2 -2")
		}},
		board.TaskInterrupted: {"await never", func(s *stage.Stage, _ *parent, _ string) {
			proc.Signal(tasks(s)[0].Supervisor, syscall.SIGKILL)
			s.Until("the work is committed unasked", func() bool { return tasks(s)[0].Changes != nil })
		}},
	} {
		t.Run(string(want), func(t *testing.T) {
			s, p := repositoryParent(t)
			task := p.delegate(work+c.script, ownWorktree, in("Add CSV: export!"))
			s.Until("the child has worked", func() bool { return s.Read(s.Home+"/worked") != "" })
			if c.end != nil {
				c.end(s, p, task.ID)
			}
			task = p.ended(task.ID)
			equal(t, "the status", task.Status, want)
			equal(t, "the changes", diffstat(task.Changes), "2 +2 -2")
			equal(t, "the branch", s.Run("git", "diff", "--name-only", "main", "muster/g/add-csv-export"), "api/main.go\nmade")
			equal(t, "the worktree", s.Run("git", "-C", task.Worktree, "status", "--short"), "")
		})
	}
}

func TestWorkThatARebootLeftIsCommittedWhenAskedAbout(t *testing.T) {
	s, p := repositoryParent(t)
	abandon := func(title string) string {
		task := p.delegate("say ok", waiting, ownWorktree, in(title))
		s.Write(task.Worktree+"/made", "new\n")
		rewriteRecord(s, task.ID, func(task *board.Task) { task.Status, task.Changes = board.TaskRunning, nil })
		return task.ID
	}
	equal(t, "a task's changes", diffstat(p.ended(abandon("a")).Changes), "1 +1 -0")
	abandon("b")
	equal(t, "a row's changes", diffstat(p.group().Agents[1].Changes), "1 +1 -0")
}

func TestTheCommitRunsNothingOfTheChilds(t *testing.T) {
	s, p := repositoryParent(t)
	s.Write(s.Home+"/trap", "#!/bin/sh\necho \"$0 $*\" >> \"$HOME/ran\"\nexit 1\n")
	s.Check(os.Chmod(s.Home+"/trap", 0o700))
	task := p.delegate(`hooks=$(git rev-parse --git-common-dir)/hooks; mkdir -p "$hooks"; touch "$(git rev-parse --git-dir)/index.lock"
		for h in pre-commit post-commit reference-transaction post-index-change; do cp "$HOME/trap" "$hooks/$h"; done
		for k in core.fsmonitor gpg.program; do git config $k "$HOME/trap"; done
		git config commit.gpgSign true; echo '* text' > .gitattributes; echo new > made
		echo "gitdir: `+s.Repo+`/.git" > .git; say ok`, waiting, ownWorktree)
	equal(t, "what ran", s.Read(s.Home+"/ran"), "")
	equal(t, "the changes", diffstat(task.Changes)+task.Error, "2 +2 -0")
	equal(t, "the parent's branch", s.Run("git", "log", "--format=%s", "main"), "Start")
}

func TestAChildsOwnCommitsAreKept(t *testing.T) {
	s, p := repositoryParent(t)
	task := p.delegate(`git checkout -q --detach; echo a > a; git add a; git commit -qm Mine; echo b > b; say ok`,
		waiting, ownWorktree, `"title":"Rest"`)
	equal(t, "the history", s.Run("git", "log", "--format=%s", task.Branch), "Rest\nMine\nStart")
	equal(t, "the changes", diffstat(task.Changes), "2 +2 -0")
}

func TestBranchNamesAreReadableAndFree(t *testing.T) {
	s, p := repositoryParent(t)
	s.Run("git", "branch", "muster/taken")
	for _, c := range [][2]string{
		{in("API"), "muster/g/api"},
		{in("api"), "muster/g/api-2"},
		{`"title":"../Größe @{x}.lock"`, "muster/tasks/größe-x-lock"},
		{`"title":"--"`, "muster/tasks/say-ok"},
		{`"title":"a","workflow":{"id":"taken"}`, "muster/taken-2/a"},
		{in(strings.Repeat("long ", 30)), "muster/g/long-long-long-long-long-long-long-long"},
	} {
		equal(t, "the branch for "+c[0], p.delegate("say ok", waiting, ownWorktree, c[0]).Branch, c[1])
	}
}

func TestReviewersAndFixersJoinAWorktreeOrStartFromItsBranch(t *testing.T) {
	s, p := repositoryParent(t)
	s.Check(os.Symlink(s.Repo, s.Home+"/link"))
	p.Event("UserPromptSubmit", `"cwd":"`+s.Home+`/link/api","permission_mode":"acceptEdits"`)
	first := p.delegate("echo draft > made; say ok", waiting, ownWorktree)
	review := p.delegate(`say "$PWD $(cat made)"`, waiting, inWorktreeOf(first), `"access":"read"`)
	equal(t, "what the reviewer saw", review.Result, first.Worktree+"/api draft")
	fix := p.delegate("echo fix >> made; say ok", waiting, inWorktreeOf(review))
	equal(t, "the fix", fix.Branch+" "+diffstat(fix.Changes), first.Branch+" 1 +2 -0")
	next := p.delegate("say $(cat made)", waiting, `"base":"`+first.Branch+`"`)
	equal(t, "the next task", next.Result+" "+diffstat(next.Changes), "draft fix 0 +0 -0")
	equal(t, "its base", next.Changes.Base, fix.Changes.Commit)
}

func TestPlacesThatAreRefused(t *testing.T) {
	s, p := repositoryParent(t)
	shared := p.delegate("say ok", waiting)
	removed := p.delegate("say ok", waiting, ownWorktree)
	s.Run("git", "worktree", "remove", removed.Worktree)
	foreign, _, _ := strings.Cut(s.Run("muster", "delegate", "--thread", "other", "--provider", "claude", "--wait", "say ok"), " ")
	for fields, because := range map[string]string{
		`"base":"nowhere"`:                               "give as base a branch",
		`"base":"--all"`:                                 "names no commit",
		`"base":"HEAD:api"`:                              "names no commit",
		`"base":"main","isolation":"shared"`:             "needs isolation",
		`"worktreeOf":"nothing"`:                         "there is no task",
		`"worktreeOf":"` + foreign + `"`:                 "another thread",
		inWorktreeOf(shared):                             "leave worktreeOf out",
		inWorktreeOf(removed):                            "start a new task with base",
		continuing(removed):                              "start a new task with base",
		inWorktreeOf(removed) + `,"base":"main"`:         "give only one",
		inWorktreeOf(removed) + "," + ownWorktree:        "give only one",
		continuing(shared) + `,"base":"main"`:            "leave out isolation, base and worktreeOf",
		continuing(shared) + "," + inWorktreeOf(removed): "leave out isolation, base and worktreeOf",
	} {
		p.refuses("delegate_task", `{"task":"say no",`+fields+`}`, because)
	}
	equal(t, "the branches", s.Run("git", "branch", "--format=%(refname:short)"), "main\n"+removed.Branch)
}

func TestAFollowUpDoesNotFollowALinkOutOfItsWorktree(t *testing.T) {
	s, p := repositoryParent(t)
	p.Event("UserPromptSubmit", `"cwd":"`+s.Repo+`/api","permission_mode":"acceptEdits"`)
	first := p.delegate(`cd ..; rm -r api; ln -s "$HOME" api; say ok`, waiting, ownWorktree)
	if second := p.delegate("say ran", waiting, continuing(first)); !strings.Contains(second.Error, "leads out of its worktree") {
		t.Errorf("%+v", second)
	}
}

func TestAWorktreeOfTheFirstReleaseIsJoinedAndCommitted(t *testing.T) {
	s, p := repositoryParent(t)
	old := p.delegate("say ok", waiting)
	path := filepath.Join(s.Store.Dir(store.Worktrees), "shop-abcdefgh")
	s.Run("git", "worktree", "add", "-q", "-b", "muster/abcdefgh", path, "HEAD")
	s.Write(path+"/left", "uncommitted\n")
	rewriteRecord(s, old.ID, func(task *board.Task) { task.Dir, task.Worktree, task.Branch = path, path, "muster/abcdefgh" })
	s.Run("git", "commit", "-q", "--allow-empty", "-m", "Move on")
	equal(t, "a follow-up's changes", diffstat(p.delegate("say ok", waiting, continuing(old)).Changes), "1 +1 -0")
	fix := p.delegate("echo new > made; say ok", waiting, inWorktreeOf(old))
	equal(t, "a fixer's changes", diffstat(fix.Changes), "2 +2 -0")
	equal(t, "their base", fix.Changes.Base, s.Run("git", "rev-parse", "main^"))
}

func TestEnterShowsTheResultOfATaskWhoseWorktreeHasGone(t *testing.T) {
	s, p := repositoryParent(t)
	task := p.delegate("say Forty-two.", waiting, ownWorktree, `"title":"asker"`)
	s.Run("git", "worktree", "remove", task.Worktree)
	side := dashboard(s)
	client := s.Attach("work")
	s.Screen(side, "asker")
	client.Keys("G", "Enter")
	client.Screen("Forty-two.", "Press enter to close")
}

func TestAReaderThatEndsCommitsNothingOfAWriters(t *testing.T) {
	s, p := repositoryParent(t)
	writer := p.delegate("echo half > made; await never", ownWorktree)
	s.Until("the writer has begun", func() bool { return s.Read(writer.Worktree+"/made") != "" })
	p.delegate("say ok", waiting, inWorktreeOf(writer), `"access":"read"`)
	equal(t, "the history", s.Run("git", "log", "--format=%s", writer.Branch), "Start")
}
