package git_test

import (
	"os"
	"strings"
	"testing"

	"muster/internal/board"
	"muster/internal/git"
	"muster/internal/stage"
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
		inner + "/src":       {Path: inner, Branch: "topic/x", Repo: s.Repo},
		inner + "-not":       {Path: s.Repo, Branch: "main", Repo: s.Repo},
		s.Repo + "-2":        {Path: s.Repo + "-2", Branch: s.Run("git", "rev-parse", "HEAD")[:7], Repo: s.Repo},
		s.Home:               {Path: s.Home},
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
