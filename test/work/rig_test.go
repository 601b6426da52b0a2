package work

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"muster/internal/board"
	"muster/internal/launch"
	"muster/internal/proc"
	"muster/test/stage"
)

// terminalAgent acts as Claude in a pane. It notes how it was run, takes its prompt, and then runs each line that it is typed.
const terminalAgent = `
hook() {
	printf '{"hook_event_name":"%s","session_id":"%s","cwd":"%s","permission_mode":"plan"%s}' "$1" "$thread" "$PWD" "$2" |
		muster hook claude
}
{ echo "$PWD $CLAUDE_CONFIG_DIR"; printf '%s\n' "$@"; } > "$HOME/run-$TMUX_PANE"
thread=thread-$$
[ "$1" = --resume ] && thread=$2
hook SessionStart
[ "$1" = --resume ] || hook UserPromptSubmit ',"prompt":"Add the export"'
echo ready
while read -r line; do eval "$line"; done
`

// machine has a repository, tmux, and agents that are terminalAgent. Its commands run as if in the first pane.
type machine struct{ *stage.Stage }

func newMachine(t *testing.T) machine {
	m := machine{stage.New(t)}
	m.Write(m.Repo+"/a", "one\n")
	m.Repository()
	m.Write(m.Root+"/agent", terminalAgent)
	for _, name := range []string{"claude", "pi"} {
		m.Check(os.WriteFile(m.Bin+"/"+name, []byte("#!/bin/sh\nexec "+m.Program("claude")+" "+m.Root+`/agent "$@"`), 0o700))
	}
	m.enterTmux()
	return m
}

func (m machine) enterTmux() {
	m.T.Setenv("TMUX", m.Socket+","+m.Format("work", "#{pid}")+",0")
	m.T.Setenv("TMUX_PANE", m.Format("work", "#{pane_id}"))
}

// restartTmux kills the server with all that runs in it, and starts another.
func (m machine) restartTmux() {
	var agents []proc.Process
	for _, s := range m.Board().Sessions() {
		agents = append(agents, s.Record.Process)
	}
	m.KillTmux()
	m.Until("the agents have ended", func() bool { return proc.AwaitExit(0, agents...) })
	m.Serve(m.Socket, 50, "-s", "work", "-c", m.Home, "cat")
	m.enterTmux()
}

func (m machine) report(args ...string) (report launch.Report) {
	m.T.Helper()
	m.Check(json.Unmarshal([]byte(m.Run("muster", append([]string{args[0], "--json"}, args[1:]...)...)), &report))
	return report
}

// start starts one agent, and waits until it is ready.
func (m machine) start(args ...string) launch.Started {
	m.T.Helper()
	started := m.report(append([]string{"new", "--provider", "claude", "--prompt", "Add the export"}, args...)...).Started[0]
	m.Screen(started.Pane, "ready")
	return started
}

func (m machine) tell(s launch.Started, line string) {
	m.Tmux("send-keys", "-t", s.Pane, line, "Enter")
}

func (m machine) quit(s launch.Started) {
	m.tell(s, `hook SessionEnd ',"reason":"prompt_input_exit"'; exit`)
	m.Until("the agent has gone", func() bool { return m.Format(s.Pane, "#{pane_current_command}") == "sh" && m.inPane(s.Pane) == nil })
}

func (m machine) inPane(pane string) *board.Session {
	for _, s := range m.Board().Sessions() {
		if s.Pane == pane {
			return s
		}
	}
	return nil
}

// ran returns the folder and the arguments of the last agent in a pane.
func (m machine) ran(s launch.Started) string { return m.Read(m.Home + "/run-" + s.Pane) }

func (m machine) refuses(because string, args ...string) {
	m.T.Helper()
	if out, err := m.Try("muster", args...); err == nil || !strings.Contains(err.Error(), because) {
		m.T.Errorf("muster %.80q: %s, %.400v; want a refusal with %q", args, out, err, because)
	}
}

func (m machine) status() (b board.Snapshot) {
	m.Check(json.Unmarshal([]byte(m.Run("muster", "status", "--json")), &b))
	return b
}
