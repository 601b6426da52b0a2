//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"muster/e2e/script"
	"muster/internal/board"
	"muster/internal/provider"
)

// claudeDesk is a real Claude with muster installed, and a sidebar beside it.
type claudeDesk struct {
	*Rig
	claude *TUI
	side   *Pane
}

func newClaudeDesk(t *testing.T, args ...string) claudeDesk {
	r := New(t, Claude)
	r.Run("muster", "install", "claude")
	return openClaudeDesk(r, args...)
}

func openClaudeDesk(r *Rig, args ...string) claudeDesk {
	claude := r.Start(Claude, args...)
	return claudeDesk{r, claude, sidebar(r, claude.Pane)}
}

// askToTouch has the lead ask for a command that makes a file, and waits for Claude's own dialog.
func (d claudeDesk) askToTouch(file string) *script.Script {
	d.T.Helper()
	turn := d.Model.On("please make "+file, script.Ask("touch "+file), script.Say("Over with "+file+"."))
	d.claude.Prompt("please make " + file)
	d.claude.Wait(d.claude.driver.asking, "touch "+file)
	return turn
}

// open presses a on the selected row once it needs the user, and waits for the request's texts.
func (d claudeDesk) open(texts ...string) {
	d.T.Helper()
	d.side.Wait("needs you")
	d.side.Keys("a")
	d.side.Wait(append(texts, "esc back")...)
}

// press waits out the guard against stray keys, which no event ends.
func (d claudeDesk) press(keys ...string) {
	d.T.Helper()
	time.Sleep(keyPause + 100*time.Millisecond)
	d.side.Keys(keys...)
}

// write types a reason or an answer.
func (d claudeDesk) write(text string) {
	d.T.Helper()
	d.press("t")
	d.side.Type(text)
	d.side.Wait(text)
	d.side.Keys("Enter")
}

// formCloses waits for the rows, which come back by themselves when nothing is left to answer.
func (d claudeDesk) formCloses() {
	d.T.Helper()
	d.side.WaitGone("esc back")
}

// result waits for what the model was told of its first call.
func (d claudeDesk) result(turn *script.Script) string {
	d.T.Helper()
	d.Until("the model hears of its call", func() bool { return len(turn.Results()) > 0 })
	return turn.Results()[0]
}

func (d claudeDesk) modelHears(turn *script.Script, texts ...string) {
	d.T.Helper()
	result := d.result(turn)
	for _, text := range texts {
		if !strings.Contains(result, text) {
			d.T.Errorf("the model was not told %q, but: %s", text, result)
		}
	}
}

func (d claudeDesk) made(file string) {
	d.T.Helper()
	d.Until(file+" is made", func() bool { return d.Exists(file) })
}

func (d claudeDesk) notMade(file string) {
	d.T.Helper()
	if d.Exists(file) {
		d.Fatalf("%s was made, which nobody allowed", file)
	}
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

// waitingHooks returns the pids of the hooks that wait for an answer. With shells, it adds the shells that run them.
func (d claudeDesk) waitingHooks(shells bool) []int {
	return slices.DeleteFunc(d.processes(), func(pid int) bool {
		line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
		isHook := strings.Contains(string(line), "muster\x00"+provider.AskCommand+"\x00")
		isShell := strings.Contains(string(line), "muster "+provider.AskCommand+" ")
		return !isHook && (!shells || !isShell)
	})
}

func (d claudeDesk) hooksWait(count int) (pids []int) {
	d.T.Helper()
	d.Until(fmt.Sprint(count, " hooks wait"), func() bool {
		pids = d.waitingHooks(false)
		return len(pids) == count
	})
	return pids
}

// nothingWaits holds that no hook, shell or socket is left, and that no hook met a fault.
func (d claudeDesk) nothingWaits() {
	d.T.Helper()
	d.Until("no hook is left", func() bool { return len(d.waitingHooks(true)) == 0 })
	if log := "~/.local/state/muster/hook.log"; d.Exists(log) {
		d.T.Error("hook faults:\n" + d.ReadFile(log))
	}
}

func (d claudeDesk) turnEnds() {
	d.T.Helper()
	inState(d.Rig, d.claude.Pane, board.Done)
}
