package tmux

import (
	"slices"
	"testing"
)

func TestOnlyTheVariablesThatLocateFilesArePassedOn(t *testing.T) {
	for _, name := range []string{"HOME", "PATH", "XDG_STATE_HOME", "XDG_CONFIG_HOME", "TOY_HOME", "TOY_KEY"} {
		t.Setenv(name, "/x")
	}
	got := CurrentEnvironment([]string{"TOY_HOME", "XDG_CONFIG_HOME", "TOY_UNSET"}).wrap("muster")
	want := []string{"env", "HOME=/x", "PATH=/x", "XDG_STATE_HOME=/x", "XDG_CONFIG_HOME=/x", "TOY_HOME=/x", "muster"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
