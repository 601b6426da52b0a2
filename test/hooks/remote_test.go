package hooks

import (
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"muster/internal/proc"
	"muster/internal/store"
	"muster/test/rig"
	"muster/test/stage"
)

func TestARemoteHostsCards(t *testing.T) {
	s := rig.WithSSH(t)
	far := *s
	far.Store = store.Store{Root: s.Home + "/box/muster"}
	s.Tmux("list-sessions")
	r := far.Agent(stage.Claude).Launch("sweep", "t1")
	r.Start("alpha")
	side := rig.Dashboard(s, "--remote", "box")
	s.Screen(side, "box:shop", "sweep", "alpha")
	doc := s.Run("muster", "status", "--json", "--remote", "box")
	if !strings.Contains(doc, `"host":"box"`) || strings.Contains(doc, s.Repo) || strings.Contains(doc, `"pid"`) {
		t.Error(doc)
	}

	s.Tmux("send-keys", "-t", side, "j", "d")
	s.Shows(far.Board, "working")
	s.Screen(side, "u undoes")
	s.Tmux("send-keys", "-t", side, "u")
	s.Shows(far.Board, "working [sweep:working alpha:working]")
	s.Screen(side, "alpha")

	s.Write(s.Home+"/down", "")
	for _, p := range proc.All() {
		args := strings.Join(proc.Args(p.PID), " ")
		if args == "muster status --json --watch" && strconv.Itoa(p.Parent) == s.Format(side, "#{pane_pid}") {
			proc.Signal(p.Process, syscall.SIGKILL)
		}
	}
	s.Screen(side, "stale", "alpha", "refused")
	r.Start("beta")
	s.Check(os.Remove(s.Home + "/down"))
	if screen := s.Screen(side, "beta"); strings.Contains(screen, "stale") {
		t.Error(screen)
	}
	link := rig.SSHProcess(s)
	s.Tmux("kill-pane", "-t", side)
	s.Until("ssh ends with the dashboard", func() bool { return link.PID != 0 && !proc.Alive(link) })
}

func TestWhatGoesWrongOnARemoteHostIsNamed(t *testing.T) {
	s := rig.WithSSH(t)
	for script, want := range map[string]string{
		"echo 'sh: muster: not found' >&2; exit 127":     "box: muster is not on its PATH",
		`echo '{"version":2,"worktrees":{}}'`:            "box: incompatible muster: its board is version 2",
		`echo '{"version":1,"worktrees":3}'`:             "box: incompatible muster",
		"echo 'muster: /secret/x is broken' >&2; exit 1": "box: muster there failed: muster: x is broken",
		"true":                                "box: muster there printed no board",
		`printf '{'; tr '\0' ' ' < /dev/zero`: "box: its board is larger than 16 MiB",
	} {
		s.Write(s.Home+"/box.sh", script)
		if got := s.Run("muster", "status", "--remote", "box"); !strings.Contains(got, want) {
			t.Errorf("%s: got %s", script, got)
		}
	}
}

func TestTheLinkLeavesTheUsersSSHAloneAndFindsMusterInTheirHome(t *testing.T) {
	s := rig.WithSSH(t)
	muster, err := exec.LookPath("muster")
	s.Check(err)
	s.Check(os.MkdirAll(s.Home+"/.local/bin", 0o700))
	s.Check(os.Symlink(muster, s.Home+"/.local/bin/muster"))
	s.Write(s.Bin+"/ssh", `#!/bin/sh
echo "$*" > "$HOME/arguments"
while [ "$1" != -- ]; do shift; done
PATH=$HOME/bare exec /bin/sh -c "$3"
`)
	s.Check(os.Mkdir(s.Home+"/bare", 0o700))
	s.Check(os.Symlink("/bin/sh", s.Home+"/bare/sh"))
	if got := s.Run("muster", "status", "--remote", "box"); strings.Contains(got, "box:") {
		t.Error(got)
	}
	for _, option := range []string{"-o ControlMaster=no ", "-o RemoteCommand=none "} {
		if !strings.Contains(s.Read(s.Home+"/arguments"), option) {
			t.Errorf("ssh was not given %s", option)
		}
	}
}
