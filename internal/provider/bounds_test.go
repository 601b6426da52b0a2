package provider_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"muster/internal/provider"
	"muster/internal/provider/all"
	"muster/test/stage"
)

func TestBoundsFollowLinksAndNestedFolders(t *testing.T) {
	s := stage.New(t)
	s.Repository()
	for _, file := range []string{
		".claude/settings.json", ".claude/CLAUDE.md", "api/.codex/config.toml", "conf/gemini/settings.json", "vendored/.git/HEAD",
		"node_modules/left-pad/.claude/settings.json",
	} {
		s.Write(s.Repo+"/"+file, "")
	}
	s.Check(os.Symlink("conf/gemini", s.Repo+"/.gemini"))
	b := all.Providers().BoundsIn(s.Repo)
	check := func(what string, paths []string, want string) {
		t.Helper()
		if got := strings.ReplaceAll(strings.Join(slices.Sorted(slices.Values(paths)), " "), s.Repo+"/", ""); got != want {
			t.Errorf("%s: got %s, want %s", what, got, want)
		}
	}
	check("git's", b.GitDirs, ".git vendored/.git")
	check("settings", b.Settings, ".claude/settings.json api/.codex conf/gemini")
	check("what no name covers", b.Unnamed(), "conf/gemini")
	check("spared", b.Spared, ".claude/CLAUDE.md")
	check("folders", b.Folders, ".agents .claude .codex .env .mcp.json .opencode .pi api/.codex conf/gemini opencode.json opencode.jsonc")

	s.Run("git", "-C", s.Repo, "worktree", "add", "-q", s.Repo+"/linked")
	check("in a worktree", provider.GitBounds(s.Repo+"/linked").Mounts(), ".git linked/.git")
}
