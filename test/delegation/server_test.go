package delegation

import (
	"fmt"
	"strings"
	"testing"

	"muster/internal/ledger"
	"muster/test/rig"
)

// An agent may run its tools below a server of its own, as opencode 2 does for every child.
func TestAServerInATaskIsHeldToTheTasksLimits(t *testing.T) {
	for _, server := range []string{
		"opencode serve --stdio --port 0", "opencode serve --port 4096", "opencode web", "codex app-server",
	} {
		t.Run(server, func(t *testing.T) {
			s := rig.Delegating(t)
			program, args, _ := strings.Cut(server, " ")
			s.Write(s.Home+"/inner", `muster delegate x 2> "$HOME/deep"; say ok`)
			s.Write(s.Home+"/tools", `muster delegate --thread own --provider claude --access full x 2> "$HOME/more"
muster delegate --thread own --provider claude --title inner --wait - < "$HOME/inner" > /dev/null`)
			script := fmt.Sprintf(`%s -c '. "$HOME/tools"; true' %s; say ok`, s.Program(program), args)
			rig.ClaudeParent(s, "acceptEdits").Delegate(script, `"title":"outer"`, rig.Waiting)

			refusals := s.Read(s.Home+"/deep") + s.Read(s.Home+"/more")
			if !strings.Contains(refusals, "nests only 2 deep") || !strings.Contains(refusals, `exceeds the "edit"`) {
				t.Fatalf("refusals: %s", refusals)
			}
			s.Shows(s.Board, "done {outer:done inner:done}")
		})
	}
}

func TestADaemonIsNoPartOfTheTaskThatStartedIt(t *testing.T) {
	for _, daemon := range []string{"opencode serve --service", "codex app-server --managed-daemon"} {
		t.Run(daemon, func(t *testing.T) {
			s := rig.Delegating(t)
			program, args, _ := strings.Cut(daemon, " ")
			s.Write(s.Home+"/tools", `muster delegate --thread own --provider claude --wait "say ok" > /dev/null`)
			script := fmt.Sprintf(`%s -c '. "$HOME/tools"; true' %s; say ok`, s.Program(program), args)
			rig.ClaudeParent(s, "default").Delegate(script, rig.Waiting)

			rig.Equal(t, "the tasks of the daemon's thread", len(ledger.Open(s.Store, ledger.KeyOf(s.Store, "own")).Tasks()), 1)
		})
	}
}
