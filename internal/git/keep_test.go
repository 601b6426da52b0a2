package git_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"muster/internal/git"
	"muster/internal/stage"
)

func addWorktree(s *stage.Stage) git.Worktree {
	w, err := git.AddWorktree(s.Repo, s.Home+"/work", "muster/g/a", s.Run("git", "rev-parse", "HEAD"))
	s.Check(err)
	return w
}

func runIn(s *stage.Stage, dir, script string) { s.Run("sh", "-ec", `cd "$0"; `+script, dir) }

func committed(s *stage.Stage, w git.Worktree) string {
	s.Check(w.Commit("Work"))
	listing := s.Run("git", "-c", "core.quotePath=false", "diff", "--no-renames", "--name-status", w.Base, w.Branch)
	return strings.Join(strings.Fields(listing), " ")
}

func TestCommitKeepsWhateverWasLeft(t *testing.T) {
	const conflict = `git checkout -qb side; echo s > file; git commit -qam S; git checkout -q -
		echo m > file; git commit -qam M; ! git merge side`
	for name, c := range map[string]struct{ script, want string }{
		"nothing":                   {"true", ""},
		"odd names":                 {`touch ./-rf ':(top)x' é`, "A -rf A :(top)x A é"},
		"a mode":                    {"chmod +x file", "M file"},
		"a folder for a file":       {"rm file; mkdir file; touch file/in", "D file A file/in"},
		"a file for a folder":       {"rm -r dir; touch dir", "A dir D dir/in"},
		"a link for a folder":       {"mv dir other; ln -s other dir", "A dir D dir/in A other/in"},
		"a file assumed unchanged":  {"git update-index --assume-unchanged file; echo new > file", "M file"},
		"mount points":              {"touch .rc .keep plain; echo x > .full; chmod a-w .rc plain .full", "A .full A .keep A plain"},
		"a ruined index":            {`echo new > file; echo x > "$(git rev-parse --git-dir)/index"`, "M file"},
		"no .git file":              {"rm .git; touch made", "A made"},
		"a merge in conflict":       {conflict, "M file"},
		"a renamed branch":          {"git branch -m mine; touch made", "A made"},
		"a look at an older commit": {"touch made; git add .; git commit -qm M; git checkout -q HEAD~", "A made"},
		"another repository":        {"git init -q inner; touch inner/x made", "A made"},
		"an ignored file, by force": {"echo '*.log' > .gitignore; touch a.log b.log; git add -f a.log", "A .gitignore A a.log"},
	} {
		t.Run(name, func(t *testing.T) {
			s := stage.New(t)
			s.Write(s.Repo+"/file", "old\n")
			s.Write(s.Repo+"/dir/in", "old\n")
			s.Repository()
			w := addWorktree(s)
			runIn(s, w.Path, c.script)
			if got := committed(s, w); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
			tip := s.Run("git", "rev-parse", w.Branch)
			s.Check(w.Commit("Again"))
			if s.Run("git", "rev-parse", w.Branch) != tip {
				t.Error("a second commit moved the branch")
			}
		})
	}
}

func TestAFilterRunsTheUsersScriptAndNotTheChilds(t *testing.T) {
	s := stage.New(t)
	s.Write(s.Repo+"/.gitattributes", "*.secret filter=code\n")
	s.Write(s.Repo+"/code.sh", "tr a-z A-Z\n")
	s.Repository()
	s.Run("git", "config", "filter.code.clean", "sh code.sh")
	w := addWorktree(s)
	runIn(s, w.Path, "echo 'echo planted' > code.sh; echo word > a.secret")
	s.Check(w.Commit("Work"))
	if got := s.Run("git", "show", w.Branch+":a.secret"); got != "WORD" {
		t.Errorf("the file was stored as %q", got)
	}
}

func TestSubmodulesAreCopiedAndWatched(t *testing.T) {
	s := stage.New(t)
	s.Repository()
	runIn(s, s.Home, "git init -q library; cd library; echo code > lib.go; git add .; git commit -qm Library")
	s.Run("git", "-c", "protocol.file.allow=always", "submodule", "add", "-q", s.Home+"/library", "vendor/library")
	s.Run("git", "commit", "-qm", "Vendor")
	s.Check(os.RemoveAll(s.Home + "/library"))
	w := addWorktree(s)
	if s.Read(w.Path+"/vendor/library/lib.go") != "code\n" || s.Run("git", "-C", w.Path, "status", "--short") != "" {
		t.Fatal("the submodule is not cleanly checked out")
	}
	runIn(s, w.Path+"/vendor/library", `touch .mcp.json; git config core.fsmonitor 'echo ran > "$HOME/ran" #'`)
	touched, err := w.Touched()
	s.Check(err)
	if !slices.Equal(touched, []string{"vendor/library/.mcp.json"}) {
		t.Errorf("touched %q", touched)
	}
	if got := committed(s, w) + s.Read(s.Home+"/ran"); got != "" {
		t.Errorf("the commit came to %q", got)
	}
}

func TestTouchedNamesAFileByTheLinksToIt(t *testing.T) {
	s := stage.New(t)
	s.Write(s.Repo+"/conf/settings.json", "{}\n")
	s.Check(os.Symlink("conf", s.Repo+"/.agent"))
	s.Check(os.Symlink("ring", s.Repo+"/ring"))
	s.Repository()
	w := addWorktree(s)
	s.Write(w.Path+"/conf/settings.json", "changed\n")
	touched, err := w.TouchedOnDisk()
	s.Check(err)
	if !slices.Equal(touched, []string{".agent/settings.json", "conf/settings.json"}) {
		t.Errorf("touched %q", touched)
	}
}

func TestAPartialCloneFetchesTheFilesOfItsBase(t *testing.T) {
	s := stage.New(t)
	s.Write(s.Repo+"/file", "old\n")
	s.Repository()
	runIn(s, s.Repo, `echo new > file; git commit -qam New; git config uploadpack.allowFilter true
		git clone -q --filter=blob:none "file://$PWD" "$HOME/partial"`)
	w, err := git.AddWorktree(s.Home+"/partial", s.Home+"/work", "muster/g/a", s.Run("git", "rev-parse", "HEAD~"))
	s.Check(err)
	if got := s.Read(w.Path + "/file"); got != "old\n" {
		t.Errorf("the file holds %q", got)
	}
}
