package tmux

import (
	"errors"
	"os"
	"os/exec"
	"testing"
)

func TestAWindowThatChangedSinceItWasListedIsLeftAlone(t *testing.T) {
	if _, err := exec.LookPath("tmux"); err != nil && os.Getenv("CI") == "" {
		t.Skip("this test needs tmux")
	}
	// t.TempDir is too long a prefix for a socket.
	dir, err := os.MkdirTemp("/tmp", "tmux")
	if err != nil {
		t.Fatal(err)
	}
	server := Tmux{dir + "/s"}
	t.Cleanup(func() {
		_, _ = server.run(command{"kill-server"})
		_ = os.RemoveAll(dir)
	})
	must := func(out string, err error) string {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return out
	}
	must(server.run(command{"-f", os.DevNull, "new-session", "-d", "cat"}, command{"split-window", "-h", "cat"}))
	panes, err := server.Panes()
	must("", err)
	window := viewWindow(panes, panes[0].Window)
	say := []command{{"display-message", "-p", "it's done"}}
	if out := must(server.runIfUnchanged(say, window)); out != "it's done" {
		t.Errorf("an unchanged window gave %q", out)
	}
	must(server.run(command{"resize-pane", "-t", panes[0].ID, "-x", "11"}))
	if out, err := server.runIfUnchanged(say, window); !errors.Is(err, errStale) {
		t.Errorf("a changed window gave %q, %v", out, err)
	}
}
