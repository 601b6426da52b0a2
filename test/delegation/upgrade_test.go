package delegation

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"muster/internal/store"
	"muster/test/rig"
	"muster/test/stage"
)

// unpackSample puts the repository and the tasks that release ef8f4c4 made on a stage, and returns the tasks' ids by their titles.
func unpackSample(s *stage.Stage) map[string]string {
	const madeIn = "/tmp/sample"
	archive, err := filepath.Abs("../../testdata/worktrees-ef8f4c4.tar.gz")
	s.Check(err)
	s.Check(os.RemoveAll(s.Repo + "/.git"))
	s.Run("tar", "-C", s.Root, "--no-same-owner", "-xzf", archive)
	s.Write(s.Home+"/.gitconfig", "[user]\nname = Test\nemail = test@example.com\n")
	for path := range strings.Lines(s.Run("grep", "-rl", madeIn, s.Repo, s.Store.Root)) {
		path = strings.TrimSpace(path)
		s.Write(path, strings.ReplaceAll(s.Read(path), madeIn, s.Root))
	}
	ids := map[string]string{}
	for _, task := range rig.Tasks(s) {
		ids[task.Title] = task.ID
		// These records are named after paths, and so are their keys.
		old := s.Store.Path(store.Applied, store.Key(strings.Replace(task.Worktree, s.Root, madeIn, 1)))
		if record := s.Read(old); record != "" {
			s.Write(s.Store.Path(store.Applied, store.Key(task.Worktree)),
				strings.ReplaceAll(record, store.Key(madeIn+"/shop"), store.Key(s.Repo)))
		}
	}
	// The index holds hashes of those paths, and is derived.
	s.Check(os.Remove(filepath.Join(s.Store.Dir(store.Threads), store.Key("sample"), "index")))
	return ids
}

func TestTheLastReleasesWorktreesComeHome(t *testing.T) {
	s := rig.Delegating(t)
	ids := unpackSample(s)
	sh := func(script string) string { return s.Run("sh", "-ec", script) }
	for title, want := range map[string]string{
		"waiting": "+waiting", "applied": "+first\n+second", "cleaned": "+cleaned", "branch": "+branch", "detached": "+one\n+two",
	} {
		if patch := s.Run("muster", "task", "diff", ids[title]); !strings.Contains(patch, want) {
			t.Errorf("the patch of %s lacks %q:\n%s", title, want, patch)
		}
	}
	sh(`muster delegate --thread sample --wait --continue ` + ids["waiting"] + ` 'echo more >> waiting; say ok'`)
	for _, id := range ids {
		s.Run("muster", "task", "apply", id)
	}
	rig.Equal(t, "the files", sh(`echo $(cat waiting a.s applied cleaned branch detached applied.txt)`),
		"waiting more word first second cleaned branch one two user")
	s.Run("muster", "workflow", "clean", "g", "--thread", "sample")
	rig.Equal(t, "what is left", sh(`git branch --list 'muster/*'; git worktree list | sed 1d`), "")
	rig.Equal(t, "the trash", sh(`cat `+s.Store.Dir(store.Trash)+`/*/x.log`), "log")
}
