package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"muster/internal/provider/all"
	"muster/internal/stage"
	"muster/internal/stage/toy"
)

func TestMain(m *testing.M) {
	// A race-enabled binary otherwise sleeps a second as it exits.
	if err := os.Setenv("GORACE", "atexit_sleep_ms=0"); err != nil {
		panic(err)
	}
	testscript.Main(m, map[string]func(){"muster": main, "muster-toy": mainWithToy, "stray": stray})
}

func mainWithToy() { run(append(all.Providers(), toy.Provider{})) }

// TestCommands runs the scripts in testdata/script. The test process stands for the agent.
func TestCommands(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", "script"),
		Setup: func(env *testscript.Env) error {
			muster, err := exec.LookPath("muster")
			env.Setenv("PATH", env.WorkDir+"/bin:"+filepath.Dir(muster)+":/usr/bin:/bin")
			env.Setenv("HOME", env.WorkDir+"/home")
			env.Setenv("TMUX_TMPDIR", env.WorkDir)
			env.Setenv("CLAUDE_PID", strconv.Itoa(os.Getpid()))
			return err
		},
	})
}

// dashboard opens the real dashboard in a 40-column pane of the first window.
func dashboard(s *stage.Stage, args ...string) string {
	split := []string{"split-window", "-h", "-l", "40", "-t", "work:0.0", "-P", "-F", "#{pane_id}", "env", "muster"}
	pane := s.Tmux(append(split, args...)...)
	s.Screen(pane, "muster")
	return pane
}
