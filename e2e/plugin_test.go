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

	"muster/internal/stage"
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
	for _, path := range stage.Recordings(t, "../testdata", stage.OpenCode) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			plugin := "muster.js"
			if strings.Contains(path, "-v2-") {
				plugin = "muster-tui/tui.js"
			}
			replayThroughPlugin(installPlugin(t), plugin).Play(path)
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
