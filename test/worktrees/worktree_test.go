package worktrees

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"muster/internal/board"
	"muster/internal/delegate"
	"muster/internal/ledger"
	"muster/internal/proc"
	"muster/internal/store"
	"muster/test/rig"
	"muster/test/stage"
)

// repositoryParent returns a parent with edit access, in a repository that has api/main.go and ignores *.local.json.
func repositoryParent(t *testing.T) (*stage.Stage, *rig.Parent) {
	s := rig.Delegating(t)
	s.Write(s.Repo+"/api/main.go", "one\ntwo\n")
	s.Write(s.Repo+"/.gitignore", "*.local.json\n")
	s.Repository()
	return s, rig.ClaudeParent(s, "acceptEdits")
}

func diffstat(c *board.Changes) string {
	if c == nil {
		return "none"
	}
	return fmt.Sprintf("%d +%d -%d", c.Files, c.Insertions, c.Deletions)
}

// rewriteRecord stores a task as something other than this muster would have left it.
func rewriteRecord(s *stage.Stage, id string, edit func(*ledger.Task)) {
	key, seq, _ := ledger.ParseTaskID(id)
	l := ledger.Open(s.Store, key)
	s.Until("the supervisor ends", func() bool { return !proc.Alive(l.Task(seq).Supervisor) })
	s.Check(l.Change(func() error {
		task := *l.Task(seq)
		edit(&task)
		return l.SaveTask(&task)
	}))
}

func TestWorkIsCommittedAtEveryEnding(t *testing.T) {
	const work = `echo three > api/main.go; echo new > made; touch x.local.json; echo > "$HOME/worked"; `
	for want, c := range map[ledger.TaskStatus]struct {
		script string
		end    func(*stage.Stage, *rig.Parent, string)
	}{
		ledger.TaskCompleted: {"say ok", nil},
		ledger.TaskFailed:    {"exit 3", nil},
		ledger.TaskCancelled: {"await never", func(_ *stage.Stage, p *rig.Parent, id string) {
			rig.Equal(p.T, "the reply", diffstat(rig.Call[delegate.TaskReport](p, "task_cancel", `{"taskId":"`+id+`"}`).Changes), "2 +2 -2")
		}},
		ledger.TaskInterrupted: {"await never", func(s *stage.Stage, _ *rig.Parent, _ string) {
			proc.Signal(rig.Tasks(s)[0].Supervisor, syscall.SIGKILL)
			s.Until("the work is committed unasked", func() bool { return rig.Tasks(s)[0].Changes != nil })
		}},
	} {
		t.Run(string(want), func(t *testing.T) {
			s, p := repositoryParent(t)
			task := p.Delegate(work+c.script, rig.OwnWorktree, rig.In("Add CSV: export!"))
			s.Until("the child has worked", func() bool { return s.Read(s.Home+"/worked") != "" })
			if c.end != nil {
				c.end(s, p, task.ID)
			}
			task = p.Ended(task.ID)
			rig.Equal(t, "the status", task.Status, want)
			rig.Equal(t, "the changes", diffstat(task.Changes), "2 +2 -2")
			rig.Equal(t, "the branch", s.Run("git", "diff", "--name-only", "main", "muster/g/add-csv-export"), "api/main.go\nmade")
			rig.Equal(t, "the worktree", s.Run("git", "-C", task.Worktree, "status", "--short"), "")
		})
	}
}

func TestWorkThatARebootLeftIsCommittedWhenAskedAbout(t *testing.T) {
	s, p := repositoryParent(t)
	abandon := func(title string) string {
		task := p.Delegate("say ok", rig.Waiting, rig.OwnWorktree, rig.In(title))
		s.Write(task.Worktree+"/made", "new\n")
		rewriteRecord(s, task.ID, func(task *ledger.Task) { task.Status, task.Changes = ledger.TaskRunning, nil })
		return task.ID
	}
	rig.Equal(t, "a task's changes", diffstat(p.Ended(abandon("a")).Changes), "1 +1 -0")
	abandon("b")
	rig.Equal(t, "a row's changes", diffstat(p.Group().Agents[1].Changes), "1 +1 -0")
}

func TestTheCommitRunsNothingOfTheChilds(t *testing.T) {
	s, p := repositoryParent(t)
	s.Write(s.Home+"/trap", "#!/bin/sh\necho \"$0 $*\" >> \"$HOME/ran\"\nexit 1\n")
	s.Check(os.Chmod(s.Home+"/trap", 0o700))
	task := p.Delegate(`hooks=$(git rev-parse --git-common-dir)/hooks; mkdir -p "$hooks"; touch "$(git rev-parse --git-dir)/index.lock"
		for h in pre-commit post-commit reference-transaction post-index-change; do cp "$HOME/trap" "$hooks/$h"; done
		for k in core.fsmonitor gpg.program; do git config $k "$HOME/trap"; done
		git config commit.gpgSign true; echo '* text' > .gitattributes; echo new > made
		echo "gitdir: `+s.Repo+`/.git" > .git; say ok`, rig.Waiting, rig.OwnWorktree)
	rig.Equal(t, "what ran", s.Read(s.Home+"/ran"), "")
	rig.Equal(t, "the changes", diffstat(task.Changes)+task.Error, "2 +2 -0")
	rig.Equal(t, "the parent's branch", s.Run("git", "log", "--format=%s", "main"), "Start")
}

func TestAChildsOwnCommitsAreKept(t *testing.T) {
	s, p := repositoryParent(t)
	task := p.Delegate(`git checkout -q --detach; echo a > a; git add a; git commit -qm Mine; echo b > b; say ok`,
		rig.Waiting, rig.OwnWorktree, `"title":"Rest"`)
	rig.Equal(t, "the history", s.Run("git", "log", "--format=%s", task.Branch), "Rest\nMine\nStart")
	rig.Equal(t, "the changes", diffstat(task.Changes), "2 +2 -0")
}

func TestBranchNamesAreReadableAndFree(t *testing.T) {
	s, p := repositoryParent(t)
	s.Run("git", "branch", "muster/taken")
	for _, c := range [][2]string{
		{rig.In("API"), "muster/g/api"},
		{rig.In("api"), "muster/g/api-2"},
		{`"title":"../Größe @{x}.lock"`, "muster/tasks/größe-x-lock"},
		{`"title":"--"`, "muster/tasks/say-ok"},
		{`"title":"a","workflow":{"id":"taken"}`, "muster/taken-2/a"},
		{rig.In(strings.Repeat("long ", 30)), "muster/g/long-long-long-long-long-long-long-long"},
	} {
		rig.Equal(t, "the branch for "+c[0], p.Delegate("say ok", rig.Waiting, rig.OwnWorktree, c[0]).Branch, c[1])
	}
}

func TestReviewersAndFixersJoinAWorktreeOrStartFromItsBranch(t *testing.T) {
	s, p := repositoryParent(t)
	s.Check(os.Symlink(s.Repo, s.Home+"/link"))
	p.Event("UserPromptSubmit", `"cwd":"`+s.Home+`/link/api","permission_mode":"acceptEdits"`)
	first := p.Delegate("echo draft > made; say ok", rig.Waiting, rig.OwnWorktree)
	review := p.Delegate(`say "$PWD $(cat made)"`, rig.Waiting, rig.InWorktreeOf(first), `"access":"read"`)
	rig.Equal(t, "what the reviewer saw", review.Result, first.Worktree+"/api draft")
	fix := p.Delegate("echo fix >> made; say ok", rig.Waiting, rig.InWorktreeOf(review))
	rig.Equal(t, "the fix", fix.Branch+" "+diffstat(fix.Changes), first.Branch+" 1 +2 -0")
	next := p.Delegate("say $(cat made)", rig.Waiting, `"base":"`+first.Branch+`"`)
	rig.Equal(t, "the next task", next.Result+" "+diffstat(next.Changes), "draft fix 0 +0 -0")
	rig.Equal(t, "its base", next.Changes.Base, fix.Changes.Commit)
}

func TestPlacesThatAreRefused(t *testing.T) {
	s, p := repositoryParent(t)
	shared := p.Delegate("say ok", rig.Waiting)
	removed := p.Delegate("say ok", rig.Waiting, rig.OwnWorktree)
	s.Run("git", "worktree", "remove", removed.Worktree)
	foreign, _, _ := strings.Cut(s.Run("muster", "delegate", "--thread", "other", "--provider", "claude", "--wait", "say ok"), " ")
	for fields, because := range map[string]string{
		`"base":"nowhere"`:                                       "give as base a branch",
		`"base":"--all"`:                                         "names no commit",
		`"base":"HEAD:api"`:                                      "names no commit",
		`"base":"main","isolation":"shared"`:                     "needs isolation",
		`"worktreeOf":"nothing"`:                                 "there is no task",
		`"worktreeOf":"` + foreign + `"`:                         "another thread",
		rig.InWorktreeOf(shared):                                 "leave worktreeOf out",
		rig.InWorktreeOf(removed):                                "start a new task with base",
		rig.Continuing(removed):                                  "start a new task with base",
		rig.InWorktreeOf(removed) + `,"base":"main"`:             "give only one",
		rig.InWorktreeOf(removed) + "," + rig.OwnWorktree:        "give only one",
		rig.Continuing(shared) + `,"base":"main"`:                "leave out isolation, base and worktreeOf",
		rig.Continuing(shared) + "," + rig.InWorktreeOf(removed): "leave out isolation, base and worktreeOf",
	} {
		p.Refuses("delegate_task", `{"task":"say no",`+fields+`}`, because)
	}
	rig.Equal(t, "the branches", s.Run("git", "branch", "--format=%(refname:short)"), "main\n"+removed.Branch)
}

func TestAFollowUpDoesNotFollowALinkOutOfItsWorktree(t *testing.T) {
	s, p := repositoryParent(t)
	p.Event("UserPromptSubmit", `"cwd":"`+s.Repo+`/api","permission_mode":"acceptEdits"`)
	first := p.Delegate(`cd ..; rm -r api; ln -s "$HOME" api; say ok`, rig.Waiting, rig.OwnWorktree)
	if second := p.Delegate("say ran", rig.Waiting, rig.Continuing(first)); !strings.Contains(second.Error, "leads out of its worktree") {
		t.Errorf("%+v", second)
	}
}

func TestAWorktreeOfTheFirstReleaseIsJoinedAndCommitted(t *testing.T) {
	s, p := repositoryParent(t)
	old := p.Delegate("say ok", rig.Waiting)
	path := filepath.Join(s.Store.Dir(store.Worktrees), "shop-abcdefgh")
	s.Run("git", "worktree", "add", "-q", "-b", "muster/abcdefgh", path, "HEAD")
	s.Write(path+"/left", "uncommitted\n")
	rewriteRecord(s, old.ID, func(task *ledger.Task) { task.Dir, task.Worktree, task.Branch = path, path, "muster/abcdefgh" })
	s.Run("git", "commit", "-q", "--allow-empty", "-m", "Move on")
	rig.Equal(t, "a follow-up's changes", diffstat(p.Delegate("say ok", rig.Waiting, rig.Continuing(old)).Changes), "1 +1 -0")
	fix := p.Delegate("echo new > made; say ok", rig.Waiting, rig.InWorktreeOf(old))
	rig.Equal(t, "a fixer's changes", diffstat(fix.Changes), "2 +2 -0")
	rig.Equal(t, "their base", fix.Changes.Base, s.Run("git", "rev-parse", "main^"))
}

func TestEnterShowsTheResultOfATaskWhoseWorktreeHasGone(t *testing.T) {
	s, p := repositoryParent(t)
	task := p.Delegate("say Forty-two.", rig.Waiting, rig.OwnWorktree, `"title":"asker"`)
	s.Run("git", "worktree", "remove", task.Worktree)
	side := rig.Dashboard(s)
	client := s.Attach("work")
	s.Screen(side, "asker")
	client.Keys("G", "Enter")
	client.Screen("Forty-two.", "Press enter to close")
}

func TestAReaderThatEndsCommitsNothingOfAWriters(t *testing.T) {
	s, p := repositoryParent(t)
	writer := p.Delegate("echo half > made; await never", rig.OwnWorktree)
	s.Until("the writer has begun", func() bool { return s.Read(writer.Worktree+"/made") != "" })
	p.Delegate("say ok", rig.Waiting, rig.InWorktreeOf(writer), `"access":"read"`)
	rig.Equal(t, "the history", s.Run("git", "log", "--format=%s", writer.Branch), "Start")
}
