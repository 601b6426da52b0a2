package work

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"

	"muster/internal/board"
	"muster/internal/disk"
	"muster/internal/landing"
	"muster/internal/launch"
	"muster/test/rig"
)

// inGit runs a script in a folder, with git as a user has it.
func (m machine) inGit(dir, script string) string {
	m.T.Helper()
	return strings.TrimSpace(m.Run("sh", "-ec", `cd "$0"; `+script, dir))
}

// newProject has a file of numbered lines on main, and ignores .env.
func newProject(t *testing.T) machine {
	m := newMachine(t)
	m.inGit(m.Repo, `git config user.name You; git config user.email you@example.com; git branch -M main
		seq 20 > lines; echo .env > .gitignore; git add .; git commit -qm Lines`)
	return m
}

// worker starts an agent in a worktree, which runs a script there and ends its turn.
func (m machine) worker(name, script string) launch.Started {
	m.T.Helper()
	agent := m.start(name)
	m.inGit(agent.Path, script)
	m.tell(agent, "hook Stop; echo rested")
	m.Until("the turn has ended", func() bool { s := m.inPane(agent.Pane); return s != nil && !s.State.Live() })
	return agent
}

func (m machine) card(path string) *board.Card {
	m.T.Helper()
	for _, card := range m.status().Cards {
		if card.Path == path {
			return card
		}
	}
	m.T.Fatalf("%s has no card", path)
	return nil
}

func (m machine) says(path string, want board.Verdict) {
	m.T.Helper()
	if card := m.card(path); card.Verdict() != want {
		m.T.Errorf("the verdict is %q, want %q: %+v, %+v", card.Verdict(), want, card.Git, card.Check)
	}
}

func (m machine) equal(what, got, want string) {
	m.T.Helper()
	if got != want {
		m.T.Errorf("%s:\n%s\nwant:\n%s", what, got, want)
	}
}

// state is all that a refusal must leave as it was.
func (m machine) state(dirs ...string) (all string) {
	for _, dir := range dirs {
		all += m.inGit(dir, `git for-each-ref refs/heads; git --no-optional-locks status --branch; git diff; git diff --cached; cat * `+
			`.env 2>&1 || :`)
	}
	return all
}

func TestLandingLeavesOnlyTheWork(t *testing.T) {
	for way, c := range map[string]struct {
		flags []string
		log   string
	}{
		"merge":  {nil, "Merge branch 'export'\nOther"},
		"squash": {[]string{"--squash"}, "Add it\nOther"},
	} {
		t.Run(way, func(t *testing.T) {
			m := newProject(t)
			m.Write(m.Repo+"/.git/hooks/commit-msg", "#!/bin/sh\necho Hooked: yes >> \"$1\"\n")
			m.Check(os.Chmod(m.Repo+"/.git/hooks/commit-msg", 0o700))
			agent := m.worker("export", `echo one > new; git add .; git commit -qm One; echo two >> new; echo A=1 > .env; echo key > `+
				`id_rsa`)
			m.inGit(m.Repo, `echo other > other; git add .; git commit -qnm Other; echo mine >> a`)
			var report landing.Report
			out, err := m.Try("muster", append([]string{"land", agent.Path, "--json", "-m", "Add it"}, c.flags...)...)
			m.Check(errors.Join(err, json.Unmarshal([]byte(out), &report)))
			m.equal("the log", m.inGit(m.Repo, `git log --first-parent -2 --format=%B | grep -v '^Hooked\|^$' | sed 's/Hooked.*//'`), c.log)
			m.equal("main", m.inGit(m.Repo, `git log -1 --format=%an%n%B | grep -c 'You\|Hooked'; cat new; git status --short; git `+
				`branch; git worktree list | wc -l | tr -d ' '`),
				"2\none\ntwo\n M a\n* main\n1")
			m.equal("the trash", m.Read(report.Trash+"/.env")+m.Read(report.Trash+"/id_rsa"), "A=1\nkey\n")
			m.equal("the windows", m.Tmux("list-windows", "-F", "#{==:#W,export}"), "0")
		})
	}
}

func TestARefusedLandingChangesNothing(t *testing.T) {
	const hook = `printf '#!/bin/sh\nexit 1' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit`
	for name, c := range map[string]struct{ work, main, flag, because string }{
		"a conflict":      {main: `echo theirs > a; git commit -qam Theirs`, because: "conflicts with main in a"},
		"markers":         {work: `printf '<<<<<<< x\n=======\n>>>>>>> y\n' >> a`, because: "conflict markers in a"},
		"an edit in main": {main: `echo mine >> a`, because: "uncommitted changes to a"},
		"an ignored file": {
			work: `echo theirs > .env; git add -f .env; git commit -qm Env`, main: `echo mine > .env`, because: "changes to .env",
		},
		"a staged file":    {main: `echo mine > mine; git add mine`, flag: "--squash", because: "mine is staged"},
		"a failed check":   {main: `git config muster.check false; muster check ../*/export || :`, because: "exit code 1"},
		"a rebase":         {work: `git commit -qam Ours; git rebase -q -x false HEAD~ || :`, because: "`git rebase` is unfinished"},
		"a hook, at first": {work: `git add a; echo more >> a`, main: hook, because: "git commit failed"},
		"a hook, in main": {
			work: `git commit -qam Ours`, main: hook + `; echo mine >> lines`, flag: "--squash", because: "git commit failed",
		},
		"no remote": {flag: "--pr", because: "no remote"},
		"a hook, at a merge": {
			work: `git commit -qam Ours`, main: `git commit -q --allow-empty -m On; ` + strings.ReplaceAll(hook, "pre-", "pre-merge-"),
			because: "git merge failed",
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := newProject(t)
			path := m.Repo + ".worktrees/export"
			m.inGit(m.Repo, `git worktree add -q `+path)
			m.inGit(path, `echo ours > a; `+cmp.Or(c.work, ":"))
			m.inGit(m.Repo, cmp.Or(c.main, ":"))
			before := m.state(m.Repo, path)
			m.refuses(c.because, "land", path, cmp.Or(c.flag, "--json"))
			m.equal("the state", m.state(m.Repo, path), before)
		})
	}
}

func TestLandingWhereTheDefaultBranchIsNotCheckedOut(t *testing.T) {
	m := newProject(t)
	m.inGit(m.Repo, `git switch -qc mine; git worktree add -q ../export; echo new > ../export/new; muster land ../export`)
	m.equal("the repository", m.inGit(m.Repo, `git show main:new; git branch; git status --short; ls ../*.worktrees`),
		"new\n  main\n* mine")
}

func TestWhatIsInUseIsNotRemoved(t *testing.T) {
	m := newProject(t)
	m.refuses("main checkout", "remove", m.Repo)
	agent := m.start("export")
	m.inGit(agent.Path, `echo new > new`)
	m.refuses("still at work", "remove", agent.Path)
	m.refuses("still at work", "land", agent.Path)
	m.tell(agent, `hook Stop; muster land; muster remove; echo "exit $?"`)
	m.Screen(agent.Pane, "only a person", "exit 1")

	own := m.Tmux("new-window", "-dP", "-F", "#{pane_id}", "-c", agent.Path, "exec sh")
	m.Tmux("send-keys", "-t", own, "echo in use; cat", "Enter")
	m.Until("cat runs", func() bool { return m.Format(own, "#{pane_current_command}") == "cat" })
	m.refuses("in use by cat", "remove", agent.Path)
	m.Tmux("send-keys", "-t", own, "C-d", "claude", "Enter")
	m.Screen(own, "ready")
	m.Tmux("send-keys", "-t", own, "hook Stop; echo at$((1+1))rest", "Enter")
	m.Screen(own, "at2rest")
	m.refuses("muster did not open", "remove", agent.Path)
	m.quit(launch.Started{Pane: own})

	helper := exec.Command(m.Program("git-lfs"), "-c", "read line")
	helper.Dir = agent.Path
	m.Spawn(helper)
	m.Run("muster", "remove", agent.Path)
	panes := strings.Fields(m.Tmux("list-panes", "-a", "-F", "#{pane_id}"))
	m.equal("the last pane", panes[len(panes)-1], own)
	m.equal("the work", m.inGit(m.Repo, `git show export:new`), "new")
	m.equal("the work, brought back", m.Read(m.start("export").Path+"/new"), "new\n")
	if len(panes) != 2 {
		t.Errorf("the panes are %v", panes)
	}
}

func TestNothingLandsWhileATaskOrACheckIsAtWork(t *testing.T) {
	const waits = `touch ~/began; until [ -e ~/go ]; do sleep 0.02; done`
	for because, command := range map[string][]string{
		"is still at work":       {"delegate", "--thread", "lead", "--provider", "claude", "--wait", waits + "; say ok"},
		"check is still running": {"check"},
	} {
		t.Run(command[0], func(t *testing.T) {
			m := machine{rig.Delegating(t)}
			m.Repository()
			path := m.Repo + ".worktrees/export"
			m.inGit(m.Repo, `git worktree add -q `+path+`; echo new > `+path+`/new; git config muster.check '`+waits+`'`)
			work := exec.Command("muster", command...)
			work.Dir = path
			m.Check(work.Start())
			m.Until("it is at work", func() bool { return disk.Stat(m.Home + "/began").Exists() })
			m.refuses(because, "land", path, "--keep", "-m", "New")
			m.Write(m.Home+"/go", "")
			m.Check(work.Wait())
		})
	}
}

func TestAVerdictFollowsTheWork(t *testing.T) {
	m := newProject(t)
	m.needTrials()
	m.refuses("git config muster.check", "check")
	m.inGit(m.Repo, `git config muster.check 'echo $$ > report; grep -q fixed lines || exit 7'`)
	first := m.worker("first", `:`)
	m.says(first.Path, "")
	m.inGit(first.Path, `sed -i.old s/^5$/five/ lines; rm lines.old`)
	_, err := m.Try("muster", "check", first.Path)
	if exit, failed := errors.AsType[*exec.ExitError](err); !failed || exit.ExitCode() != 7 {
		t.Errorf("the check ended with %v", err)
	}
	m.says(first.Path, board.FailedCheck)
	m.inGit(first.Path, `echo fixed >> lines`)
	m.says(first.Path, "")
	m.inGit(first.Path, `muster check; git commit -qam Five`)
	m.says(first.Path, board.Ready)

	second := m.worker("second", `sed -i.old s/^5$/V/ lines; rm lines.old`)
	files := `find .git -type f | sort | xargs cksum`
	before := m.inGit(m.Repo, files)
	m.equal("the conflicts", asJSON(m.card(first.Path).Git.Conflicts), `[{"with":"second","files":["lines"],"sibling":true}]`)
	m.equal("the git directory", m.inGit(m.Repo, files), before)
	m.inGit(first.Path, `rm report; muster land --squash --keep`)
	m.says(first.Path, board.Landed)
	m.equal("the conflicts", asJSON(m.card(second.Path).Git.Conflicts), `[{"with":"main","files":["lines"]}]`)
	m.inGit(m.Repo, `sed -i.old s/five/FIVE/ lines; git commit -qam Later`)
	m.says(first.Path, board.Landed)
	m.inGit(second.Path, `git reset -q --hard main; echo more > more; muster land --keep`)
	m.says(second.Path, board.Landed)
	m.equal("what trials have left", m.inGit(m.Home, `ls .local/state/muster/cache/trials`), "")
}

func asJSON[T any](value T) string {
	data, _ := json.Marshal(value)
	return string(data)
}

func TestKeysCheckLandAndRemove(t *testing.T) {
	m := newProject(t)
	m.Write(m.Home+"/editor", `test -t 0 && test -t 1 && printf 'Say: ' && read -r words && echo "$words" > "$1"`)
	m.inGit(m.Repo, `git config muster.check 'test -e good || { echo not good; false; }'; git config core.editor 'sh ~/editor'`)
	agent := m.worker("export", `echo new > new`)
	side := m.Tmux("new-window", "-dP", "-F", "#{pane_id}", "-c", m.Home, "muster")
	press := func(keys string, shows ...string) {
		t.Helper()
		m.Tmux(append([]string{"send-keys", "-t", side}, strings.Fields(keys)...)...)
		m.Screen(side, shows...)
	}
	m.Screen(side, "1 untracked")
	press("c", "✗ check")
	press("r", "exit code 1", "not good")
	press("Escape", "i detail")
	m.inGit(agent.Path, `touch good`)
	press("c", "✓ ready")
	press("L", "Commit good, new.", "Close its window.")
	press("Enter", "Say:")
	press("C-c", "Press enter.")
	press("Enter", "It has not landed.")
	press("L", "Commit good, new.")
	press("Enter", "Say:")
	press("Typed Enter", "Landed export on main.")
	m.equal("the log", m.inGit(m.Repo, `git log -1 --format=%s`), "Typed")

	m.quit(m.worker("other", `echo other > other`))
	press("m", "shop/other", "1 untracked", "↵ resume")
	press("X", "has not landed")
	press("Enter", "Removed the worktree.")
}
