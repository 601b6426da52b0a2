package commands

import (
	"testing"

	"github.com/kballard/go-shellquote"

	"muster/test/stage"
)

func TestNoAgentPassesForAPersonToRaiseAccess(t *testing.T) {
	s := stage.New(t)
	const (
		raise = "muster install mcp --access full"
		hook  = `echo '{"hook_event_name":"Stop","session_id":"s1"}' | muster hook claude; `
	)
	s.Write(s.Root+"/nest", `if [ $1 = 0 ]; then `+raise+`; else sh $0 $(($1-1)); fi; :`)
	farAbove := shellquote.Join(s.Program("codex"), "-c", "sh "+s.Root+"/nest 70; :")
	renamed := shellquote.Join(s.Program("helper"), "-c", hook+raise+"; :")
	for _, agent := range []string{farAbove, renamed} {
		s.Screen(s.Tmux("new-window", "-d", "-P", "-F", "#{pane_id}", agent+"; cat"), "only a person can raise access")
	}
}
