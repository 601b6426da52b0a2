package git_test

import (
	"maps"
	"os"
	"strings"
	"testing"

	"muster/internal/board"
	"muster/internal/git"
	"muster/test/stage"
)

func TestFind(t *testing.T) {
	s := stage.New(t)
	s.Repository()
	inner := s.Repo + "/.agent/worktrees/inner"
	s.Run("git", "worktree", "add", "-q", "-b", "topic/x", inner)
	s.Run("git", "worktree", "add", "-q", "--detach", s.Repo+"-2")
	s.Check(os.Symlink(s.Repo, s.Root+"/link"))
	for dir, want := range map[string]board.Place{
		s.Repo + "/src/gone": {Path: s.Repo, Branch: "main", Repo: s.Repo},
		s.Root + "/link":     {Path: s.Repo, Branch: "main", Repo: s.Repo},
		inner + "/src":       {Path: inner, Branch: "topic/x", Repo: s.Repo, Project: s.Repo, Linked: true},
		inner + "-not":       {Path: s.Repo, Branch: "main", Repo: s.Repo},
		s.Repo + "-2": {Path: s.Repo + "-2", Branch: s.Run("git", "rev-parse", "HEAD")[:7], Repo: s.Repo, Project: s.Repo,
			Linked: true},
		s.Home: {Path: s.Home},
	} {
		if got := git.Find(dir).Place; got != want {
			t.Errorf("%s: got %+v, want %+v", dir, got, want)
		}
	}
}

func TestRefreshFollowsACheckoutWithoutRunningGit(t *testing.T) {
	s := stage.New(t)
	s.Repository()
	c := git.Find(s.Repo)
	s.Run("git", "checkout", "-q", "-b", "next")
	t.Setenv("PATH", "")
	c.Refresh()
	if c.Place.Branch != "next" {
		t.Errorf("the branch is %q", c.Place.Branch)
	}
}

func TestWorktreesOfOneRepositorySitTogether(t *testing.T) {
	s := stage.New(t)
	s.Repository()
	s.Run("git", "worktree", "add", "-q", s.Root+"/a-linked")
	s.Run("git", "worktree", "add", "-q", s.Root+"/z-linked")
	for _, dir := range []string{"/z-linked", "/tools", "/a-linked", "/shop", "/notes"} {
		a := s.Agent(stage.Claude)
		a.Dir = s.Root + dir
		a.Event("Stop")
	}
	var names []string
	for _, card := range s.Board().Cards {
		names = append(names, card.Name)
	}
	if got := strings.Join(names, " "); got != "notes shop a-linked z-linked tools" {
		t.Error(got)
	}
}

func TestCardsCanBeToldApart(t *testing.T) {
	s := stage.New(t)
	s.Repository()
	s.Run("sh", "-ec", `cd ..
		for at in rate-limit pool/ab12/shop one/fix two/fix; do git -C shop worktree add -q --detach "$PWD/$at"; done
		git clone -q --bare shop billing/.bare; git -C billing/.bare worktree add -q ../main main
		git clone -q --bare shop search.git; git -C search.git worktree add -q main main
		git clone -q shop work/api; git clone -q shop play/api; git -C play/api worktree add -q ../try
		git clone -q --separate-git-dir kept.git shop apart
		git -C shop -c protocol.file.allow=always submodule -q add "$PWD/work/api" vendor/lib`)
	want := map[string]string{
		"/shop": "shop", "/rate-limit": "shop/rate-limit", "/pool/ab12/shop": "shop/ab12", "/shop/vendor/lib": "shop/lib",
		"/one/fix": "shop/one/fix", "/two/fix": "shop/two/fix", "/billing/main": "billing/main", "/search.git/main": "search/main",
		"/work/api": "work/api", "/play/api": "play/api", "/play/try": "play/api/try", "/apart": "apart",
		"/a/x/notes": "a/x/notes", "/b/x/notes": "b/x/notes", "": "elsewhere",
	}
	for dir := range want {
		a := s.Agent(stage.Claude)
		a.Dir = ""
		if dir != "" {
			a.Dir = s.Root + dir
		}
		a.Event("Stop")
	}
	got := map[string]string{}
	for _, card := range s.Board().Cards {
		got[strings.TrimPrefix(card.Path, s.Root)] = card.Title()
	}
	if !maps.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

func TestAReftableShowsItsBranchOrHash(t *testing.T) {
	s := stage.New(t)
	if _, err := s.Try("git", "init", "-q", "--ref-format=reftable", "--initial-branch=main", s.Root+"/table"); err != nil {
		t.Skip("reftables need git 2.45")
	}
	s.Repo = s.Root + "/table"
	s.Run("git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-q", "--allow-empty", "-m", "Start")
	c := git.Find(s.Repo)
	attached := c.Place.Branch
	s.Run("git", "checkout", "-q", "--detach")
	c.Refresh()
	if attached != "main" || c.Place.Branch != s.Run("git", "rev-parse", "HEAD")[:7] {
		t.Errorf("the branch is %q, and then %q", attached, c.Place.Branch)
	}
}
