//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"testing"
)

// TestRemote watches the rig's HOME from another, through a real sshd on loopback.
func TestRemote(t *testing.T) {
	const daemon = "/usr/sbin/sshd"
	if _, err := os.Stat(daemon); err != nil {
		t.Fatalf("install openssh-server: %v", err)
	}
	r := New(t, Claude)
	// Claude is found with no set-up.
	_, gate := startReview(r)
	dir := r.Root + "/ssh"
	r.Check(os.MkdirAll(dir+"/home", 0o700))
	for _, key := range []string{"host", "user"} {
		r.Run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", dir+"/"+key)
	}
	r.WriteFile(dir+"/sshd_config", fmt.Sprintf(`ListenAddress 127.0.0.1:2222
HostKey %[1]s/host
AuthorizedKeysFile %[1]s/user.pub
StrictModes no
PidFile none
PermitUserRC no
SetEnv HOME=%[2]s PATH=%[3]s:/usr/bin:/bin
`, dir, r.Home, r.Bin))
	// ssh finds its settings through the password file, not $HOME.
	r.WriteFile(dir+"/config", fmt.Sprintf(`Host box
HostName 127.0.0.1
Port 2222
IdentityFile %[1]s/user
UserKnownHostsFile %[1]s/known
StrictHostKeyChecking accept-new
RemoteCommand tmux attach
ControlMaster auto
ControlPath %[1]s/master
`, dir))
	r.WriteFile(r.Bin+"/ssh", "#!/bin/sh\nexec /usr/bin/ssh -F "+dir+"/config \"$@\"\n")
	r.Check(os.Chmod(r.Bin+"/ssh", 0o700))
	serve := func() *Pane {
		// sshd needs /run/sshd; the private mount keeps that from the machine.
		const mount = "mount -t tmpfs -o mode=755 none /run && mkdir /run/sshd"
		p := r.Window("unshare", "-m", "sh", "-c", mount+" && exec "+daemon+" -D -e -f "+dir+"/sshd_config")
		p.Wait("listening")
		return p
	}
	sshd := serve()
	side := r.Pane(r.Tmux("split-window", "-h", "-l", "40", "-t", Session+":0", "-P", "-F", "#{pane_id}",
		"env", "HOME="+dir+"/home", "muster", "--remote", "box"))
	side.Wait("box:shop", "● ▾ review-changes 3/4", "Plan 1/1 → Review 2/3", "● style")
	if r.Exists(dir + "/master") {
		t.Error("muster's link is the user's control master")
	}

	r.Run("sh", "-c", `kill -9 $(cat /proc/$0/task/*/children) $0`, sshd.Format("#{pane_pid}"))
	side.Wait("stale", "review-changes 3/4", "refused")
	t.Log("\n" + side.Screen())
	gate.Open()
	serve()
	side.Wait("✓ ▸ review-changes 5/5")
	side.WaitGone("stale")

	side.Keys("j", "d")
	r.Until("the dismissal reaches the host", func() bool { return len(groups(r)) == 0 })
	side.WaitGone("5/5")
}
