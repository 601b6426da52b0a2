package main

import (
	"strings"
	"testing"

	"muster/internal/stage"
)

func TestInstallTmuxKeepsTheUsersBindings(t *testing.T) {
	s := stage.New(t)
	const own = "set -g mouse on\nbind g display mine"
	s.Write(s.Home+"/.tmux.conf", own)
	s.Run("muster", "install", "tmux")
	s.Run("muster", "install", "tmux")
	equal(t, "lines", strings.Count(s.Read(s.Home+"/.tmux.conf"), "\n"), 2)
	s.Tmux("source-file", s.Home+"/.tmux.conf")
	if keys := s.Tmux("list-keys", "-T", "prefix"); !strings.Contains(keys, "display-message mine") || strings.Count(keys, "muster ") != 3 {
		t.Error(keys)
	}
	s.Run("muster", "uninstall", "tmux")
	equal(t, "the file", s.Read(s.Home+"/.tmux.conf"), own)
}
