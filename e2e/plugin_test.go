//go:build e2e

package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"muster/internal/board"
	"muster/internal/stage"
)

// pluginHost is Node running the installed plugin.
type pluginHost struct {
	*stage.Agent
	events *json.Encoder
}

func installPlugin(t *testing.T) *stage.Stage {
	muster := os.Getenv(binaryVar)
	s := stage.New(t)
	s.Check(os.Symlink(muster, s.Root+"/bin/muster"))
	s.Run("muster", "install", "opencode")
	s.Write(s.Home+"/.config/opencode/package.json", `{"type":"module"}`)
	return s
}

func startHost(s *stage.Stage, plugin string) pluginHost {
	host, err := filepath.Abs("plugin_host.mjs")
	s.Check(err)
	cmd := exec.Command("node", host, s.Home+"/.config/opencode/plugins/"+plugin)
	cmd.Dir, cmd.Stderr = s.Repo, os.Stderr
	stdin, err := cmd.StdinPipe()
	s.Check(err)
	s.Check(cmd.Start())
	s.T.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	return pluginHost{s.Adopt(board.OpenCode, cmd.Process.Pid, ""), json.NewEncoder(stdin)}
}

func TestOpencodePluginOnRecordings(t *testing.T) {
	paths := stage.Recordings("../testdata", board.OpenCode)
	if len(paths) == 0 {
		t.Fatal("no recordings")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			s, plugin := installPlugin(t), "muster.js"
			if strings.Contains(path, "-v2-") {
				plugin = "muster-tui/tui.js"
			}
			hosts := map[string]pluginHost{}
			host := func(pane string) pluginHost {
				if hosts[pane].Agent == nil {
					hosts[pane] = startHost(s, plugin)
				}
				return hosts[pane]
			}
			s.Play(path, func(l stage.Line) {
				switch l.Kind {
				case "hook":
					s.Check(host(l.PaneName()).events.Encode(l))
				case "exit":
					host(l.PaneName()).Kill()
				}
				for pane := range l.States() {
					pid := host(pane).Process.PID
					s.Settles(func() string {
						var row *board.Session
						for _, candidate := range s.Board().Sessions() {
							if candidate.PID == pid {
								row = candidate
							}
						}
						return stage.RowDiffers(l, pane, row, true)
					})
				}
			})
		})
	}
}

func TestOpencodePluginOutlivesAMissingMuster(t *testing.T) {
	s := installPlugin(t)
	s.Check(os.Remove(s.Root + "/bin/muster"))
	cmd := exec.Command("node", "plugin_host.mjs", s.Home+"/.config/opencode/plugins/muster.js")
	cmd.Stdin = strings.NewReader(`{"payload":null}` + "\n" + `{"payload":{"type":"session.idle","properties":{"sessionID":"s"}}}` + "\n")
	if out, err := cmd.CombinedOutput(); err != nil || len(out) > 0 {
		t.Errorf("%v: %s", err, out)
	}
}
