//go:build e2e

package e2e

import (
	"testing"
	"time"

	"muster/internal/session"
	"muster/test/e2e/script"
)

// claudeDesk is a real Claude with muster installed, and a sidebar beside it.
type claudeDesk struct {
	answerDesk
	claude *TUI
}

func newClaudeDesk(t *testing.T) claudeDesk {
	r := New(t, Claude)
	r.Run("muster", "install", "claude")
	return openClaudeDesk(r)
}

func openClaudeDesk(r *Rig, args ...string) claudeDesk {
	claude := r.Start(Claude, args...)
	return claudeDesk{answerDesk{r, sidebar(r, claude.Pane)}, claude}
}

// askToTouch has the lead ask for a command that makes a file, and waits for Claude's own dialog.
func (d claudeDesk) askToTouch(file string) *script.Script {
	d.T.Helper()
	turn := d.Model.On("please make "+file, script.Ask("touch "+file), script.Say("Over with "+file+"."))
	d.claude.Prompt("please make " + file)
	d.claude.Wait(d.claude.driver.asking, "touch "+file)
	return turn
}

// stillAsks holds that nothing decides a request for as long as a decision could take.
func (d claudeDesk) stillAsks(turn *script.Script, file string) {
	d.T.Helper()
	time.Sleep(longestSilence)
	d.notMade(file)
	if results := turn.Results(); len(results) > 0 {
		d.Fatalf("the request was decided: %s", results)
	}
	d.claude.Wait(d.claude.driver.asking, "touch "+file)
}

func (d claudeDesk) turnEnds() {
	d.T.Helper()
	inState(d.Rig, d.claude.Pane, session.Done)
}
