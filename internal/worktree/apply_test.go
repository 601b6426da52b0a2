package worktree

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"
)

const (
	// state prints all that a refusal must leave as it was.
	state = `find . ../outside -path ./.git -prune -o -type f -exec cksum {} + -o -print | sort`
	own   = `find .git -type f -exec cksum {} + | sort; ls -A ../outside; find . -name '.muster*'; ls ../scratch 2>/dev/null || true`
)

func TestApply(t *testing.T) {
	shareHome(t)
	// The user runs before ahead of the task, and user after it. refusal is part of the error, and holds a script that checks a success.
	for name, test := range map[string]struct{ before, child, user, holds, refusal string }{
		"both edit a file": {
			child: `edit a 1s/.*/child/`, user: `edit a 10s/.*/staged/; git add a; edit a 20s/.*/user/; chmod 600 a`,
			holds: `grep child a; grep user a; grep staged a; ls -l a | grep '^-rw-------'`,
		},
		"the child renames": {child: `mv a c`, user: `echo user >> a`, holds: `grep user c; test ! -e a`},
		"the user renames":  {child: `echo child >> a`, user: `mv a c`, holds: `grep child c; test ! -e a`},
		"modes, links and binaries": {
			child: `chmod +x a; rm b; ln -s ../outside b; printf '\0\1' > bin`, holds: `test -x a; test -L b; printf '\0\1' | cmp - bin`,
		},
		"odd names": {
			child: `for f in -n ':(x)*' 'a b' 'é"' "$(printf 'l\nm')"; do echo c > "./$f"; done`,
			holds: `cat ./-n ':(x)*' 'a b' 'é"' "$(printf 'l\nm')"`,
		},
		"files and folders swap": {child: `rm -r d a; echo f > d; mkdir a; echo g > a/g`, holds: `grep f d; grep g a/g`},
		"a link becomes a folder": {
			before: `ln -s ../outside l; commit`, child: `rm l; mkdir l; echo c > l/f`, holds: `test ! -L l; grep c l/f`,
		},
		"line ends": {
			child: `edit a 1s/.*/child/`, user: `git config core.autocrlf true; rm a; git checkout a; printf 'user\r\n' >> a`,
			holds: `grep child a; grep user a; test $(tr -dc '\r' < a | wc -c) = 21`,
		},
		"renames by case": {
			child: `git mv a A; git mv d e; git mv e D`, user: `echo user >> a`, holds: `ls | grep '^A$'; grep user A; grep x D/x`,
		},
		"a sparse checkout": {child: `echo child >> d/x`, user: `git sparse-checkout set --cone e`, holds: `grep child d/x`},
		"the same change":   {child: `echo n > n; rm b`, user: `echo n > n; rm b`, holds: `grep n n`},

		"scripts that the child has replaced": {
			before: `echo 'tr a-z n-za-m' > rot; echo 'git merge-file "$@"' > driver; echo 'a merge=m' > .gitattributes; commit`,
			child: `echo "touch '$PWD/../outside/ran'; cat" | tee rot > driver; echo 's filter=f' >> .gitattributes; ` +
				`echo frperg > s; edit a 1s/.*/child/`,
			user:  `git config filter.f.smudge 'sh rot'; git config merge.m.driver 'sh driver %A %O %B'; echo user >> a`,
			holds: `grep secret s; grep child a; grep user a`,
		},
		"a driver that keeps ours": {
			child: `edit a 1s/.*/child/`, user: `git config merge.ours.driver true; echo 'a merge=ours' > .gitattributes; echo user >> a`,
			holds: `grep user a; test $(head -1 a) = 1`,
		},
		"a driver from a conditional file": {
			child: `echo child >> a`, holds: `grep child a; test $(wc -l < a) = 21`,
			user: `git config -f "$PWD/../more" merge.m.driver 'cp "%B" "%A"'; git config includeIf.onbranch:main.path "$PWD/../more"
				echo 'a merge=m' > .git/info/attributes; echo user >> a; commit`,
		},
		"a driver that would drop an edit": {
			child: `echo child >> a`, refusal: "commit them first: a",
			user: `git config merge.m.driver 'cp %B %A'; echo 'a merge=m' > .gitattributes; echo user >> a`,
		},
		"a new file in a folder that it moves": {child: `mv d e`, user: `echo n > d/n`, refusal: "conflict with this working tree: e/n"},
		"a folder moved behind git's back": {
			child: `echo n > d/n`, user: `mv d e; git add -u`, refusal: "conflict with this working tree: e/n",
		},
		"a union": {
			child: `echo child >> a`, user: `echo 'a merge=union' > .gitattributes; echo user >> a`, holds: `grep child a; grep user a`,
		},
		"a folder that follows":  {child: `echo n > d/n`, user: `git config merge.directoryRenames true; mv d e`, holds: `test -e e/n`},
		"a branch from main":     {before: onFeature, child: `git switch -qc fix main; touch n; commit`, holds: `ls f m n`},
		"edits on main":          {before: onFeature, child: `git switch -qd main; touch n`, holds: `ls f n; test ! -e m`},
		"a base that HEAD lacks": {before: onFeature, child: `touch n`, user: `git switch -q main`, holds: `ls n; test ! -e f`},
		"a secret": {
			child: `echo child > d/.env.local`, holds: `grep child d/.env.local; ls -l d/.env.local | grep '^-rw-------'`,
		},
		"a secret that the user has": {child: `echo child > .env; touch n`, user: `echo user > .env`, holds: `grep user .env; ls n`},

		"a renamed folder":       {child: `echo n > d/n`, user: `git mv d e; commit`, refusal: "conflict with this working tree: e/n"},
		"a folder that it moves": {child: `mv d e`, user: `echo n > d/n; commit`, refusal: "conflict with this working tree: e/n"},
		"a skipped file": {
			child: `edit a 1s/.*/child/`, user: `git update-index --skip-worktree a`, refusal: "would not see their changes: a",
		},
		"a file assumed unchanged": {child: `edit a 1s/.*/child/`, user: `git update-index --assume-unchanged a`, refusal: "would not see"},
		"the user's merge": {
			before: withRival, child: `touch n`, user: `git merge -q --no-ff --no-commit rival`, refusal: "`git merge` is",
		},
		"the user's cherry-pick": {
			before: withRival, child: `touch n`, user: `echo u >> a; commit; ! git cherry-pick rival`, refusal: "cherry-pick",
		},
		"the user's stash": {
			child: `touch n`, user: `echo 1 >> a; git stash -q; echo 2 >> a; commit; ! git stash pop`, refusal: "conflicts in a",
		},
		"markers":                 {before: withRival, child: clash + "; commit", refusal: "markers in a"},
		"another history":         {child: `git switch -q --orphan o; touch n; commit`, refusal: "shares no history"},
		"a deletion out of sight": {child: `rm d/x`, user: `git sparse-checkout set --cone e`, refusal: ": d/x"},
		"one line twice":          {child: `echo child >> a; echo n > n`, user: `echo user >> a`, refusal: ": a"},
		"an edit is deleted":      {child: `rm a`, user: `echo user >> a`, refusal: ": a"},
		"an untracked file":       {child: `echo child > n`, user: `echo user > n`, refusal: ": n"},
		"an ignored file":         {child: `echo child > n.log; git add -f n.log`, user: `echo user > n.log`, refusal: ": n.log"},
		"an ignored file in a folder": {
			child: `rm -r d; echo f > d`, user: `echo user > d/n.log`, refusal: ": d",
		},
		"a link out":         {child: `mkdir l; echo c > l/f`, user: `ln -s ../outside l`, refusal: ": l"},
		"a link within":      {child: `mkdir l; echo c > l/f`, user: `ln -s .git l`, refusal: ": l"},
		"another repository": {child: `mkdir r; echo c > r/f`, user: `git init -q r`, refusal: ": r"},
		"a submodule": {
			child: `git init -q r; git -C r commit -q --allow-empty -m r; commit 2>/dev/null`, user: `rm -rf r`, refusal: ": r",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := rigOn(stageBeside(t), test.before)
			work := r.child(test.child)
			r.user(test.user)
			stateBefore, ownBefore := r.user(state), r.user(own)
			_, err := r.w.Apply(r.target(), work, nil)
			if r.user(own) != ownBefore {
				t.Errorf("git's own files changed, or litter is left:\n%s", r.user(own))
			}
			if test.refusal == "" {
				r.Check(err)
				r.user(test.holds)
				return
			}
			if err == nil || !strings.Contains(err.Error(), test.refusal) {
				t.Errorf("got %v, want a refusal with %q", err, test.refusal)
			}
			equal(t, "the files after a refusal", r.user(state), stateBefore)
		})
	}
}

func TestASecondApply(t *testing.T) {
	shareHome(t)
	// The first brings n, and an edit of a. want is the files that the second brings, and then those that it finds missing.
	for name, c := range map[string]struct{ user, followUp, want string }{
		"nothing new":               {want: "|"},
		"an edit of what came":      {user: `echo user > n`, followUp: `touch o`, want: "o|"},
		"part was discarded":        {user: `rm n`, followUp: `touch o`, want: "o|n"},
		"all was discarded":         {user: `rm n; git checkout -q a`, followUp: `touch o`, want: "a n o|"},
		"it went to another branch": {user: `git switch -qc other; commit; git switch -q main`, want: "a n|"},
		"main has dropped a file": {
			user: `touch m; commit; git branch was; git rm -q m; commit`, followUp: `git merge -q --no-edit was; touch o`, want: "o|",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := rigOn(stageBeside(t), "")
			r.child(`echo child >> a; echo n > n`)
			r.Check(r.apply())
			r.user(c.user)
			r.child(c.followUp)
			r.Check(r.apply())
			equal(t, "the outcome", strings.Join(r.applied.Files, " ")+"|"+strings.Join(r.applied.Missing, " "), c.want)
		})
	}
}

func TestWorkThatWasResetAwayIsNotCalledEmpty(t *testing.T) {
	r := newRig(t, "")
	r.child(`touch n`)
	r.child(`git reset -q --hard main`)
	if err := r.apply(); !errors.Is(err, ErrUnfinished) || !strings.Contains(err.Error(), "refs/muster/work/dropped-") {
		t.Errorf("got %v", err)
	}
}

func TestMergingInSettlesAConflict(t *testing.T) {
	shareHome(t)
	// earlier is applied first. own is the work's own changes in the end.
	for name, c := range map[string]struct{ earlier, child, user, conflicts, settle, own, holds string }{
		"lines": {
			child: `echo child >> a`, user: `echo user >> a; echo u > u`, conflicts: "a",
			settle: `edit a '/^[<=>]/d'`, own: "M a", holds: `grep child a; grep user a; grep u u`,
		},
		"after an apply": {
			earlier: `echo first >> a; touch n`, child: `edit a s/first/second/`, user: `edit a s/first/user/; touch u`, conflicts: "a",
			settle: `(seq 20; echo both) > a`, own: "M a A n", holds: `test "$(tail -2 a | xargs)" = '20 both'`,
		},
		"a deletion": {child: `echo child >> b`, user: `rm b`, conflicts: "b", settle: `rm b; touch n`, own: "A n", holds: `test ! -e b`},
	} {
		t.Run(name, func(t *testing.T) {
			r := rigOn(stageBeside(t), "")
			r.child(c.earlier)
			r.Check(r.apply())
			r.child(c.child)
			r.user(c.user)
			if refusal, ok := errors.AsType[*Refusal](r.apply()); !ok || refusal.Why != Conflict {
				t.Fatalf("got %v, want a conflict", refusal)
			}
			const checkout = state + `; git rev-parse HEAD; cksum .git/index`
			before := r.user(checkout)
			conflicts, commits, err := r.w.MergeIn(r.target(), r.applied.Commits)
			r.Check(err)
			equal(t, "the user's checkout", r.user(checkout), before)
			equal(t, "the conflicts", strings.Join(conflicts, " "), c.conflicts)
			r.applied.Commits = commits
			equal(t, "that it is refused unsettled", errors.Is(r.apply(), ErrUnfinished), true)
			equal(t, "its own changes", r.changed(r.child(c.settle)), c.own)
			r.Check(r.apply())
			r.user(c.holds)
		})
	}
}

func TestATreeWithAGitFolderIsRefused(t *testing.T) {
	r := newRig(t, "")
	tip := r.user(`git commit-tree -p HEAD -m Bad $(printf '040000 tree %s\t.GIT\n' $(git rev-parse HEAD:d) | git mktree)`)
	_, err := r.w.Apply(r.target(), Work{Tip: tip}, nil)
	if err == nil || !strings.Contains(err.Error(), "git's own folder") {
		t.Errorf("got %v", err)
	}
}

func TestAMergeThatStoppedAtAnyStepIsUndone(t *testing.T) {
	s := newRig(t, `echo user >> a`)
	sh := s.user
	before := sh(state)
	target := s.target()
	root, err := os.OpenRoot(s.Repo)
	s.Check(err)
	defer func() { _ = root.Close() }()
	changes := inSafeOrder([]change{
		{path: "a", oldMode: modeFile, newMode: modeAbsent}, {path: "b", oldMode: modeFile, newMode: modeFile},
		{path: "c", oldMode: modeAbsent, newMode: modeFile}, {path: "d", oldMode: modeAbsent, newMode: modeFile},
		{path: "d/x", oldMode: modeFile, newMode: modeAbsent},
	})
	for taken := range len(changes) + 1 {
		sh(`mkdir -p ../scratch .staging/old .staging/new; cp a .staging/new/c; echo new | tee .staging/new/b .staging/new/d`)
		j := journal{Staging: ".staging"}
		for _, c := range changes {
			step, err := j.prepare(root, c)
			s.Check(err)
			j.Steps = append(j.Steps, step)
		}
		s.Check(target.saveJournal(j))
		for i := range taken {
			s.Check(target.take(root, j, i))
		}
		if exec.Command("grep", "-qs", "user", s.Repo+"/a", s.Repo+"/c").Run() != nil {
			t.Errorf("after %d steps, the user's edit is out of sight", taken)
		}
		restored, err := target.rollBack()
		s.Check(err)
		equal(t, "how many files it names", len(restored), taken)
		if after := sh(state); after != before {
			t.Errorf("after %d steps:\n%s\nwant\n%s", taken, after, before)
		}
	}
}

func TestWhatWasCommittedAfterAKillIsNotUndone(t *testing.T) {
	r := newRig(t, `mkdir -p ../scratch .staging/old .staging/new; echo new | tee .staging/new/a .staging/new/b`)
	root, err := os.OpenRoot(r.Repo)
	r.Check(err)
	defer func() { _ = root.Close() }()
	j := journal{Staging: ".staging", Head: r.w.Base}
	for i, path := range []string{"a", "b"} {
		step, err := j.prepare(root, change{path: path, oldMode: modeFile, newMode: modeFile})
		j.Steps = append(j.Steps, step)
		r.Check(errors.Join(err, r.target().saveJournal(j), r.target().take(root, j, i)))
	}
	r.user(`git commit -qm Half a`)
	r.child(`touch n`)
	r.Check(r.apply())
	equal(t, "the status", r.user(`git status -s`), "?? n")
	equal(t, "that the note names the other", strings.HasSuffix(r.applied.Notes[0], "restored: b."), true)
}

func TestAFileSavedDuringTheMergeIsKept(t *testing.T) {
	r := newRig(t, "")
	work := r.child(`echo child | tee -a a b`)
	var saved string
	target := r.target()
	target.Allow = func([]string) error {
		saved = r.user(`echo user >> b; ` + state)
		return nil
	}
	_, err := r.w.Apply(target, work, nil)
	if refusal, ok := errors.AsType[*Refusal](err); !ok || strings.Join(refusal.Paths, " ") != "b" {
		t.Errorf("got %v, want a refusal for b", err)
	}
	equal(t, "the files", r.user(state), saved)
}

func TestApplyToAFolderThatIsSpelledOtherwise(t *testing.T) {
	r := newRig(t, `echo y > d/y; commit`)
	if _, err := os.Lstat(r.Repo + "/D"); err != nil {
		t.Skip("this file system tells letter cases apart")
	}
	r.child(`echo child >> d/x; rm d/y`)
	r.user(`mv d e; mv e D`)
	r.Check(r.apply())
	r.user(`grep child d/x; test ! -e d/y`)
}
