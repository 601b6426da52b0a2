package claude

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
)

func TestOnlyAMessageWakes(t *testing.T) {
	for name, c := range map[string]struct {
		script, said string
		code         int
	}{
		"a message":  {script: "printf ended", said: "ended\n", code: 2},
		"no message": {script: "true"},
		"a crash":    {script: "echo half; echo panic >&2; exit 2"},
		"older":      {script: "echo unknown command >&2; exit 1"},
		"missing":    {},
	} {
		muster := filepath.Join(t.TempDir(), "my muster")
		if c.script != "" {
			if err := os.WriteFile(muster, []byte("#!/bin/sh\n"+c.script), 0o700); err != nil {
				t.Fatal(err)
			}
		}
		for _, hook := range wakeHooks() {
			var said strings.Builder
			cmd := exec.Command("/bin/sh", "-c", hook.command(shellquote.Join(muster)))
			cmd.Stderr = &said
			_ = cmd.Run()
			want := c
			if !hook.rewakes {
				want.code, want.said = 0, ""
			}
			if code := cmd.ProcessState.ExitCode(); code != want.code || said.String() != want.said {
				t.Errorf("%s, on %s: exit code %d and %q", name, hook.event, code, said.String())
			}
		}
	}
}
