package merge

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"

	"muster/internal/stage"
)

const (
	start = `seq 20 > a; seq 100 120 > b; mkdir d; echo x > d/x; echo '*.log' > .gitignore; mkdir ../outside`
	// state prints all that a refusal must leave as it was.
	state = `find . ../outside -path ./.git -prune -o -type f -exec cksum {} + -o -print | sort`
	own   = `find .git -type f -exec cksum {} + | sort; ls -A ../outside; find . -name '.muster*'`
	edit  = `edit() { sed "$2" "$1" > ../edited; cat ../edited > "$1"; }; `
)

func TestApply(t *testing.T) {
	for name, test := range map[string]struct{ base, child, user, holds, conflict string }{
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
			base: `ln -s ../outside l`, child: `rm l; mkdir l; echo c > l/f`, holds: `test ! -L l; grep c l/f`,
		},
		"line ends": {
			child: `edit a 1s/.*/child/`, user: `git config core.autocrlf true; rm a; git checkout a; printf 'user\r\n' >> a`,
			holds: `grep child a; grep user a; test $(tr -dc '\r' < a | wc -c) = 21`,
		},
		"edits that git overlooks": {
			child: `edit a 1s/.*/child/; edit b 1s/.*/child/`,
			user:  `git update-index --assume-unchanged a; git update-index --skip-worktree b; echo user | tee -a a b`,
			holds: `grep user a; grep user b; grep child a; grep child b`,
		},
		"a sparse checkout": {child: `echo child >> d/x`, user: `git sparse-checkout set --cone e`, holds: `grep child d/x`},
		"the same change":   {child: `echo n > n; rm b`, user: `echo n > n; rm b`, holds: `grep n n`},

		"scripts that the child has replaced": {
			base: `echo 'tr a-z n-za-m' > rot; echo 'a merge=m' > .gitattributes`,
			child: `echo "touch '$PWD/../outside/ran'; cat" > rot; echo 's filter=f' >> .gitattributes; ` +
				`echo frperg > s; edit a 1s/.*/child/`,
			user:  `git config filter.f.smudge 'sh rot'; git config merge.m.driver 'sh rot'; echo user >> a`,
			holds: `grep secret s; grep child a; grep user a`,
		},

		"a deletion out of sight": {child: `rm d/x`, user: `git sparse-checkout set --cone e`, conflict: "d/x"},
		"one line twice":          {child: `echo child >> a; echo n > n`, user: `echo user >> a`, conflict: "a"},
		"an edit is deleted":      {child: `rm a`, user: `echo user >> a`, conflict: "a"},
		"an untracked file":       {child: `echo child > n`, user: `echo user > n`, conflict: "n"},
		"an ignored file":         {child: `echo child > n.log; git add -f n.log`, user: `echo user > n.log`, conflict: "n.log"},
		"an ignored file in a folder": {
			child: `rm -r d; echo f > d`, user: `echo user > d/n.log`, conflict: "d",
		},
		"a link out":         {child: `mkdir l; echo c > l/f`, user: `ln -s ../outside l`, conflict: "l"},
		"a link within":      {child: `mkdir l; echo c > l/f`, user: `ln -s .git l`, conflict: "l"},
		"another repository": {child: `mkdir r; echo c > r/f`, user: `git init -q r`, conflict: "r"},
		"a submodule":        {child: `git init -q r; git -C r commit -q --allow-empty -m r`, user: `rm -rf r`, conflict: "r"},
	} {
		t.Run(name, func(t *testing.T) {
			s, sh := repository(t, cmp.Or(test.base, "true"))
			sh(`git checkout -qb child; ` + test.child + `; git add -A; git commit -qm work; git checkout -q main`)
			sh(cmp.Or(test.user, "true"))
			stateBefore, ownBefore := sh(state), sh(own)
			_, err := Target{Top: s.Repo, Scratch: s.Root + "/scratch"}.Apply("main", "child")
			if sh(own) != ownBefore {
				t.Errorf("git's own files changed, or litter is left:\n%s", sh(own))
			}
			if test.conflict == "" {
				s.Check(err)
				sh(test.holds)
				return
			}
			if refusal, ok := errors.AsType[*ConflictError](err); !ok || strings.Join(refusal.Paths, " ") != test.conflict {
				t.Errorf("got %v, want a conflict in %s", err, test.conflict)
			}
			if sh(state) != stateBefore {
				t.Error("a conflict changed files")
			}
		})
	}
}

func repository(t *testing.T, base string) (*stage.Stage, func(string) string) {
	s := stage.New(t)
	sh := func(script string) string { return s.Run("sh", "-ec", edit+script) }
	sh(start + "; " + base)
	s.Repository()
	return s, sh
}

func TestATreeWithAGitFolderIsRefused(t *testing.T) {
	s, sh := repository(t, "true")
	tree := sh(`printf '040000 tree %s\t.GIT\n' $(git rev-parse HEAD:d) | git mktree`)
	_, err := Target{Top: s.Repo, Scratch: s.Root + "/scratch"}.Apply("main", tree)
	if err == nil || !strings.Contains(err.Error(), "git's own folder") {
		t.Errorf("got %v", err)
	}
}

func TestAMergeThatStoppedAtAnyStepIsUndone(t *testing.T) {
	s, sh := repository(t, "true")
	sh(`git checkout -qb child; mv a c; echo child >> b; rm -r d; echo f > d; git add -A; git commit -qm work; git checkout -q main`)
	sh(`echo user >> a`)
	before := sh(state)
	target := Target{Top: s.Repo, Scratch: s.Root + "/scratch"}
	root, err := os.OpenRoot(s.Repo)
	s.Check(err)
	defer func() { _ = root.Close() }()
	changes := inSafeOrder([]change{
		{"a", "100644", modeAbsent}, {"b", "100644", "100644"}, {"c", modeAbsent, "100644"},
		{"d", modeAbsent, "100644"}, {"d/x", "100644", modeAbsent},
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
		s.Check(target.rollBack())
		if after := sh(state); after != before {
			t.Errorf("after %d steps:\n%s\nwant\n%s", taken, after, before)
		}
	}
}

func TestAFileSavedDuringTheMergeIsKept(t *testing.T) {
	s, sh := repository(t, "true")
	sh(`git checkout -qb child; echo child | tee -a a b; git commit -qam work; git checkout -q main`)
	var saved string
	saveMeanwhile := func([]string) error {
		saved = sh(`echo user >> b; ` + state)
		return nil
	}
	_, err := Target{Top: s.Repo, Scratch: s.Root + "/scratch", Allow: saveMeanwhile}.Apply("main", "child")
	if refusal, ok := errors.AsType[*ConflictError](err); !ok || strings.Join(refusal.Paths, " ") != "b" {
		t.Errorf("got %v, want a conflict in b", err)
	}
	if sh(state) != saved {
		t.Error("files were changed")
	}
}
