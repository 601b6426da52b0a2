package rig

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"muster/internal/board"
	"muster/internal/proc"
	"muster/test/stage"
)

// HookLine is a shell command that fires a hook as an agent would.
func HookLine(s *stage.Stage, provider, thread, event string) string {
	path := fmt.Sprintf("%s/%s-%s.json", s.Root, thread, event)
	s.Write(path, fmt.Sprintf(`{"hook_event_name":%q,"session_id":%q,"cwd":%q}`, event, thread, s.Repo))
	return fmt.Sprintf("sh -c 'muster hook %s; true' < %s\n", provider, path)
}

// AgentScript is a command that runs a script as a process with an agent's name.
func AgentScript(s *stage.Stage, name, file, script string) string {
	s.Write(s.Root+"/"+file, script+"true\n")
	return s.Program(name) + " " + s.Root + "/" + file
}

// InPane runs a command in a new window, and returns its pane once that says ready.
func InPane(s *stage.Stage, command string) string {
	pane := s.Tmux("new-window", "-d", "-P", "-F", "#{pane_id}", command)
	s.Screen(pane, "ready")
	return pane
}

// Waits ends a script that stays until it is given a line.
const Waits = "echo ready; read line\n"

// ReportState gives a payload to the generic hook, which must be silent. With no pid, the session is the test.
func ReportState(s *stage.Stage, payload string) {
	s.Write(s.Root+"/payload", payload)
	if out := s.Run("sh", "-c", `muster hook generic <"$0" 2>&1`, s.Root+"/payload"); out != "" {
		s.Fatalf("the hook printed %q", out)
	}
}

// OnlySession returns the one session that the board must have.
func OnlySession(s *stage.Stage) *board.Session {
	b := s.Board()
	if len(b.Cards) != 1 || len(b.Cards[0].Sessions) != 1 {
		s.Fatalf("the board is %q", stage.Outline(b))
	}
	return b.Cards[0].Sessions[0]
}

// FakeSSH runs the command here, with the state that lies in a folder named for the host.
const FakeSSH = `#!/bin/sh
while [ "$1" != -- ]; do shift; done
echo $$ > "$HOME/ssh-pid"
[ -e "$HOME/down" ] && echo "ssh: connect to host $2: Connection refused" >&2 && exit 255
echo "Welcome to $2"
[ -e "$HOME/$2.sh" ] && exec sh "$HOME/$2.sh"
XDG_STATE_HOME=$HOME/$2 exec sh -c "exec $3"
`

// WithSSH returns a stage whose ssh is FakeSSH.
func WithSSH(t *testing.T) *stage.Stage {
	s := stage.New(t)
	s.Write(s.Bin+"/ssh", FakeSSH)
	s.Check(os.Chmod(s.Bin+"/ssh", 0o700))
	return s
}

// SSHProcess returns the latest FakeSSH.
func SSHProcess(s *stage.Stage) proc.Process {
	pid, _ := strconv.Atoi(strings.TrimSpace(s.Read(s.Home + "/ssh-pid")))
	info, _ := proc.Lookup(pid)
	return info.Process
}

// LogAlerts sends alerts to a file, and returns a function that reads it.
func LogAlerts(s *stage.Stage, settings string) func() string {
	const command = `command = ["sh", "-c", "echo \"$1|$2\" >> ~/alerts", "notify"]`
	s.Write(s.Home+"/.config/muster/config.toml", "[alerts]\n"+command+"\n"+settings)
	return func() string { return s.Read(s.Home + "/alerts") }
}
