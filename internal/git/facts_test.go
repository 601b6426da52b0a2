package git_test

import (
	"context"
	"errors"
	"io"
	"os"
	"reflect"
	"strings"
	"sync"
	"testing"

	"muster/internal/board"
	"muster/internal/disk"
	"muster/internal/git"
	"muster/test/stage"
)

func runIn(s *stage.Stage, dir, script string) { s.Run("sh", "-ec", `cd "$0"; `+script, dir) }

func review(s *stage.Stage) string {
	var out strings.Builder
	s.Check(git.Review(s.T.Context(), s.Repo, &out))
	return out.String()
}

// onMain returns a stage whose repository has a file of three lines on main.
func onMain(t *testing.T) *stage.Stage {
	s := stage.New(t)
	s.Write(s.Repo+"/file", "1\n2\n3\n")
	s.Repository()
	runIn(s, s.Repo, "git branch -M main")
	return s
}

func counts(s *stage.Stage) *board.GitFacts {
	work, err := git.Look(s.T.Context(), s.Repo, s.Root+"/trials")
	s.Check(err)
	work.Facts.OnBranch = false
	return &work.Facts
}

func TestFacts(t *testing.T) {
	const commands = `add() { echo x > "$1"; git add .; git commit -qm "Add $1"; }
		remote() { git clone -q --bare . "$HOME/origin"; git remote add origin "$HOME/origin"; git fetch -q; }
		`
	for name, c := range map[string]struct {
		script string
		want   board.GitFacts
	}{
		"clean":             {"true", board.GitFacts{}},
		"only touched":      {"touch -t 200001010000 file", board.GitFacts{}},
		"uncommitted":       {"echo 1 > file; mkdir d; touch d/a d/b", board.GitFacts{Changed: 1, Untracked: 2, Deletions: 2}},
		"staged and edited": {"echo 4 >> file; git add .; echo 5 >> file", board.GitFacts{Changed: 1, Insertions: 2}},
		"a rename":          {"git mv file '? x'; git commit -qm M; git mv '? x' y", board.GitFacts{Changed: 1}},
		"a binary file":     {`printf '\0' > file`, board.GitFacts{Changed: 1}},
		"odd names":         {"touch ./-rf '1 x' 'a\n? b'", board.GitFacts{Untracked: 3}},
		"a branch and main both move": {
			"git branch w; add m; git checkout -q w; add a; add b; echo 4 >> file",
			board.GitFacts{Ahead: 2, Behind: 1, Changed: 1, Insertions: 3},
		},
		"new files": {
			`printf 'a\nb' > n; printf '\0\n' > binary; ln -s file link`, board.GitFacts{Untracked: 3, NewLines: 2},
		},
		"untracked files that the user hides": {"git config status.showUntrackedFiles no; echo x > n", board.GitFacts{}},
		"a fork whose origin is stale": {
			"remote; git checkout -qb w; add m; git update-ref refs/remotes/upstream/main HEAD; add a",
			board.GitFacts{Ahead: 1, Insertions: 1},
		},
		"fetched and not pulled": {
			"add m; remote; git reset -q --hard HEAD~; git checkout -qb w; add a", board.GitFacts{Ahead: 1, Behind: 1, Insertions: 1},
		},
		"detached": {"git checkout -q --detach; add a", board.GitFacts{Ahead: 1, Insertions: 1}},
		"a branch like a flag": {
			"git symbolic-ref HEAD refs/heads/--output=x; git reset -q main; add a", board.GitFacts{Ahead: 1, Insertions: 1},
		},
		"a tag named main":      {"git checkout -qb w; add a; git tag main", board.GitFacts{Ahead: 1, Insertions: 1}},
		"master":                {"git branch -m master; git checkout -qb w; add a", board.GitFacts{Ahead: 1, Insertions: 1}},
		"main with no upstream": {"add a", board.GitFacts{}},
		"main and its upstream": {"remote; git branch -qu origin/main; add a", board.GitFacts{Ahead: 1, Insertions: 1}},
		"a pushed branch":       {"remote; git checkout -qb w; add a; git push -qu origin w", board.GitFacts{Ahead: 1, Insertions: 1}},
		"cut from a newer remote": {
			"add m; remote; git reset -q --hard HEAD~; git checkout -qb w origin/main; add a", board.GitFacts{Ahead: 1, Insertions: 1},
		},
		"cut from a newer main": {"remote; add m; git checkout -qb w; add a", board.GitFacts{Ahead: 1, Insertions: 1}},
		"the remote's default": {
			"git checkout -qb dev; add d; remote; git remote set-head origin dev; git checkout -qb w; add a",
			board.GitFacts{Ahead: 1, Insertions: 1},
		},
		"no commit yet": {"git checkout -q --orphan w", board.GitFacts{Changed: 1, Insertions: 3}},
		"unrelated history": {
			"git checkout -q --orphan w; add a; echo 4 >> file", board.GitFacts{Ahead: 1, Behind: 1, Changed: 1, Insertions: 1},
		},
		"a touched file under the user's filter": {
			`git config --global filter.f.clean cksum; echo 'big filter=f' > .gitattributes; seq 50 > big
				add a; touch -t 200001010000 big`,
			board.GitFacts{},
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := onMain(t)
			runIn(s, s.Repo, commands+c.script)
			got := counts(s)
			if !reflect.DeepEqual(*got, c.want) {
				t.Errorf("got %+v, want %+v", *got, c.want)
			}
			if review := review(s); (review != "") != got.HasWork() {
				t.Errorf("facts %+v, but the review is %q", *got, review)
			}
		})
	}
}

func TestAFileWhoseFilterIsOffCountsNoLines(t *testing.T) {
	s := onMain(t)
	runIn(s, s.Repo, `git config filter.f.clean cksum; echo 'big filter=f' > .gitattributes; seq 50 > big; git add .; git commit -qm Big
		echo 51 >> big; echo 4 >> file`)
	got := counts(s)
	if want := (board.GitFacts{Changed: 2, Insertions: 1}); !reflect.DeepEqual(*got, want) {
		t.Errorf("got %+v, want %+v", *got, want)
	}
}

func TestHistoryChangesWheneverTheCountsMay(t *testing.T) {
	s := onMain(t)
	runIn(s, s.Repo, `git clone -q --bare . ../origin; git remote add origin ../origin; git fetch -q
		git switch -qc work; git worktree add -q ../main main`)
	c := git.Find(s.Repo)
	for _, script := range []string{
		"git commit -q --allow-empty -m Here",
		"git -C ../main commit -q --allow-empty -m Main",
		"git push -q origin main",
		"git -C ../origin update-ref refs/heads/main main~; git fetch -q",
	} {
		before := c.History()
		if runIn(s, s.Repo, script); c.History() == before {
			t.Errorf("it is the same after %s", script)
		}
	}
	before := c.History()
	if s.Check(git.Stir(s.Repo)); c.History() == before {
		t.Error("it is the same after a stir")
	}
}

func TestAnOldGitIsNamed(t *testing.T) {
	s := stage.New(t)
	for version, fits := range map[string]bool{"2.30.2": false, "2.34.1": true, "2.39.5 (Apple Git-154)": true, "3.0.0": true} {
		s.Check(os.WriteFile(s.Bin+"/git", []byte("#!/bin/sh\necho 'git version "+version+"'\n"), 0o700))
		if _, err := git.Version(); (err == nil) != fits {
			t.Errorf("%s: %v", version, err)
		}
	}
}

func TestReviewShowsCommitsEditsAndNewFiles(t *testing.T) {
	s := onMain(t)
	runIn(s, s.Repo, `git checkout -qb w; echo committed >> file; git commit -qam Subject; echo edited >> file
		echo flag > ./--output=x; echo magic > ':(top)é*'; git init -q inner; ln -s /etc/passwd link`)
	review := review(s)
	wanted := []string{"main lacks", "Subject", "+committed", "+edited", "+flag", "+magic", "é*", "inner/ (not shown)", "+/etc/passwd"}
	for _, want := range wanted {
		if !strings.Contains(review, want) {
			t.Errorf("no %q in\n%s", want, review)
		}
	}
}

func TestLookingRunsNoProgramOfTheRepositoryAndLeavesItsIndex(t *testing.T) {
	s := onMain(t)
	s.Write(s.Home+"/program", "#!/bin/sh\necho \"$@\" >> \"$HOME/ran\"\n")
	runIn(s, s.Repo, `p="$HOME/program"; chmod +x "$p"
		git init -q sub; (cd sub; echo '* filter=s' > .gitattributes; git add .; git -c user.name=a -c user.email=a@b commit -qm S)
		echo same > touched; echo '* filter=a=b diff=d' > .gitattributes; git add . 2>/dev/null; git commit -qm A
		git -C sub config filter.s.clean "$p submodule"
		touch -t 200001010000 touched sub/.gitattributes; echo 4 >> file; echo new > new
		cp "$p" .git/hooks/post-index-change
		for key in core.fsmonitor diff.external diff.d.command diff.d.textconv filter.a=b.clean core.pager; do
			git config "$key" "$p $key"
		done`)
	index := disk.Stat(s.Repo + "/.git/index")
	_, err := git.Look(t.Context(), s.Repo, t.TempDir())
	s.Check(err)
	review(s)
	if ran, err := os.ReadFile(s.Home + "/ran"); err == nil {
		t.Errorf("git ran the repository's programs: %s", ran)
	}
	if disk.Stat(s.Repo+"/.git/index") != index {
		t.Error("the index was written")
	}
	t.Chdir(s.Repo)
	t.Setenv("PAGER", "mine")
	if pager, _ := git.Pager(t.Context()); pager != "mine" {
		t.Errorf("the pager is %q", pager)
	}
	s.Run("git", "config", "--global", "pager.diff", "for diffs")
	if pager, _ := git.Pager(t.Context()); pager != "for diffs" {
		t.Errorf("the pager is %q", pager)
	}
}

func TestGitAddNeverMeetsALock(t *testing.T) {
	s := onMain(t)
	runIn(s, s.Repo, `for i in $(seq 300); do echo $i > f$i; done; git add .; git commit -qm Files`)
	ctx, stop := context.WithCancel(t.Context())
	var looking sync.WaitGroup
	defer looking.Wait()
	defer stop()
	looking.Go(func() {
		for ctx.Err() == nil {
			_, err := git.Look(t.Context(), s.Repo, t.TempDir())
			if err := errors.Join(err, git.Review(t.Context(), s.Repo, io.Discard)); err != nil {
				t.Error(err)
			}
		}
	})
	// Touched files give git a reason to refresh the index.
	runIn(s, s.Repo, `for i in $(seq 80); do touch f*; echo $i >> file; git add file; done`)
}
