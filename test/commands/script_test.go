package commands

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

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
