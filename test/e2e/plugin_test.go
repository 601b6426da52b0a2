//go:build e2e

package e2e

import (
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"muster/test/stage"
)

func installPlugin(t *testing.T) *stage.Stage {
	muster := os.Getenv(binaryVar)
	s := stage.New(t)
	s.Check(os.Symlink(muster, s.Bin+"/muster"))
	s.Run("muster", "install", "opencode")
	s.Write(s.Home+"/.config/opencode/package.json", `{"type":"module"}`)
	return s
}

// replayThroughPlugin has each pane's events go to a Node process that runs the installed plugin.
func replayThroughPlugin(s *stage.Stage, plugin string) *stage.Replay {
	host, err := filepath.Abs("plugin_host.mjs")
	s.Check(err)
	inputs := map[*stage.Agent]io.Writer{}
	r := s.NewReplay(stage.OpenCode)
	r.AlwaysStart = true
	r.Start = func() *stage.Agent {
		cmd := exec.Command("node", host, s.Home+"/.config/opencode/plugins/"+plugin)
		cmd.Dir = s.Repo
		cmd.Stderr = os.Stderr
		node := s.Spawn(cmd)
		a := s.Adopt(stage.OpenCode, node.PID, "")
		inputs[a] = node.Input
		return a
	}
	r.Hook = func(a *stage.Agent, l stage.Line) { s.Check(json.NewEncoder(inputs[a]).Encode(l)) }
	return r
}

func TestOpencodePluginOnRecordings(t *testing.T) {
	for _, path := range stage.Recordings(t, "../../testdata", stage.OpenCode) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			plugin := "muster.js"
			if strings.Contains(path, "-v2-") {
				plugin = "muster-tui/tui.js"
			}
			replayThroughPlugin(installPlugin(t), plugin).Play(path)
		})
	}
}

func TestOpencodePluginFollowsATurnThatItJoinedLate(t *testing.T) {
	for event, want := range map[string]string{
		"session.step.started": "working", "session.retry.scheduled": "working", "permission.asked": "blocked", "form.created": "waiting",
	} {
		t.Run(event, func(t *testing.T) {
			s := installPlugin(t)
			host, err := filepath.Abs("plugin_host.mjs")
			s.Check(err)
			cmd := exec.Command("node", host, s.Home+"/.config/opencode/plugins/muster-tui/tui.js")
			cmd.Dir = s.Repo
			node := s.Spawn(cmd)
			emit := func(kind string, route object) {
				payload := object{"type": kind, "data": object{"sessionID": "ses_1", "id": "id_1"}}
				s.Check(json.NewEncoder(node.Input).Encode(object{"route": route, "payload": payload}))
			}
			emit(event, object{"sessionID": "ses_1"})
			s.Shows(s.Board, want)
			emit("session.execution.succeeded", object{"type": "home"})
			s.Shows(s.Board, "done")
		})
	}
}

func TestOpencodePluginOutlivesAMissingMuster(t *testing.T) {
	s := installPlugin(t)
	s.Check(os.Remove(s.Bin + "/muster"))
	cmd := exec.Command("node", "plugin_host.mjs", s.Home+"/.config/opencode/plugins/muster.js")
	cmd.Stdin = strings.NewReader(`{"payload":null}` + "\n" + `{"payload":{"type":"session.idle","properties":{"sessionID":"s"}}}` + "\n")
	if out, err := cmd.CombinedOutput(); err != nil || len(out) > 0 {
		t.Errorf("%v: %s", err, out)
	}
}

// standInAsk is a muster whose ask ends as its request's id says. The last waits for the others to have gone.
const standInAsk = `#!/bin/sh
[ "$1" = ask ] || exit 0
allow() { printf '{"reply":"once"}'; }
case $(cat) in
*per_crashed*) allow; echo $$ >crashed; exit 2 ;;
*per_killed*) allow; echo $$ >killed; kill -9 $$ ;;
*per_garbled*) printf '{"reply":"once'; echo $$ >garbled ;;
*per_late*) trap 'allow; exit 0' TERM; echo $$ >late; while :; do sleep 0.05; done ;;
*per_stopped*) trap 'allow; exit 0' TERM; echo $$ >stopped; while :; do sleep 0.05; done ;;
*per_allowed*) for pid in $(cat crashed killed garbled late stopped); do while kill -0 $pid; do sleep 0.05; done; done; allow ;;
esac
`

func TestOpencodePluginPassesOnOnlyWholeAndTimelyDecisions(t *testing.T) {
	for plugin, ending := range map[string]string{"muster.js": "session.idle", "muster-tui/tui.js": "session.execution.interrupted"} {
		t.Run(plugin, func(t *testing.T) {
			s := installPlugin(t)
			s.Check(os.Remove(s.Bin + "/muster"))
			s.Check(os.WriteFile(s.Bin+"/muster", []byte(standInAsk), 0o700))
			host, err := filepath.Abs("plugin_host.mjs")
			s.Check(err)
			answers, err := os.Create(s.Home + "/answers")
			s.Check(err)
			defer answers.Close()
			cmd := exec.Command("node", host, s.Home+"/.config/opencode/plugins/"+plugin)
			cmd.Dir = s.Home
			cmd.Stdout = answers
			node := s.Spawn(cmd)
			emit := func(kind, thread, id string) {
				route := object{"sessionID": thread}
				data := object{"sessionID": thread, "id": id, "requestID": id}
				s.Check(json.NewEncoder(node.Input).Encode(object{"route": route, "payload": object{"type": kind, "data": data}}))
			}
			read := func(name string) string {
				content, _ := os.ReadFile(s.Home + "/" + name)
				return string(content)
			}

			for _, name := range []string{"crashed", "killed", "garbled", "late", "stopped"} {
				emit("permission.asked", "ses_"+name, "per_"+name)
				s.Until(name+" is offered", func() bool { return read(name) != "" })
			}
			emit("permission.replied", "ses_late", "per_late")
			emit(ending, "ses_stopped", "")
			emit("permission.asked", "ses_allowed", "per_allowed")
			s.Until("a decision is passed on", func() bool { return strings.Contains(read("answers"), "per_allowed") })
			if got := read("answers"); strings.Count(got, "\n") != 1 {
				t.Errorf("opencode was answered:\n%s", got)
			}
		})
	}
}
