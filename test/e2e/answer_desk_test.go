//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"muster/internal/provider"
	"muster/test/e2e/script"
)

// answerDesk is a sidebar from which a test answers an agent's requests.
type answerDesk struct {
	*Rig
	side *Pane
}

// open presses a on the selected row once it needs the user, and waits for the request's texts.
func (d answerDesk) open(texts ...string) {
	d.T.Helper()
	d.side.Wait("needs you")
	d.side.Keys("a")
	d.side.Wait(append(texts, "esc back")...)
}

// press waits out the guard against stray keys, which no event ends.
func (d answerDesk) press(keys ...string) {
	d.T.Helper()
	time.Sleep(keyPause + 100*time.Millisecond)
	d.side.Keys(keys...)
}

// write types a reason or an answer.
func (d answerDesk) write(text string) {
	d.T.Helper()
	d.press("t")
	d.side.Type(text)
	d.side.Wait(text)
	d.side.Keys("Enter")
}

// formCloses waits for the rows, which come back by themselves when nothing is left to answer.
func (d answerDesk) formCloses() {
	d.T.Helper()
	d.side.WaitGone("esc back")
}

// result waits for what the model was told of its first call.
func (d answerDesk) result(turn *script.Script) string {
	d.T.Helper()
	d.Until("the model hears of its call", func() bool { return len(turn.Results()) > 0 })
	return turn.Results()[0]
}

func (d answerDesk) modelHears(turn *script.Script, texts ...string) {
	d.T.Helper()
	result := d.result(turn)
	for _, text := range texts {
		if !strings.Contains(result, text) {
			d.T.Errorf("the model was not told %q, but: %s", text, result)
		}
	}
}

func (d answerDesk) made(file string) {
	d.T.Helper()
	d.Until(file+" is made", func() bool { return d.Exists(file) })
}

func (d answerDesk) notMade(file string) {
	d.T.Helper()
	if d.Exists(file) {
		d.Fatalf("%s was made, which nobody allowed", file)
	}
}

// waitingHooks returns the pids of the hooks that wait for an answer. With shells, it adds the shells that run them.
func (d answerDesk) waitingHooks(shells bool) []int {
	return slices.DeleteFunc(d.processes(), func(pid int) bool {
		line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
		isHook := strings.Contains(string(line), "muster\x00"+provider.AskCommand+"\x00")
		isShell := strings.Contains(string(line), "muster "+provider.AskCommand+" ")
		return !isHook && (!shells || !isShell)
	})
}

func (d answerDesk) hooksWait(count int) (pids []int) {
	d.T.Helper()
	d.Until(fmt.Sprint(count, " hooks wait"), func() bool {
		pids = d.waitingHooks(false)
		return len(pids) == count
	})
	return pids
}

// nothingWaits holds that no hook, shell or socket is left, and that no hook met a fault.
func (d answerDesk) nothingWaits() {
	d.T.Helper()
	d.Until("no hook is left", func() bool { return len(d.waitingHooks(true)) == 0 })
	if log := "~/.local/state/muster/hook.log"; d.Exists(log) {
		d.T.Error("hook faults:\n" + d.ReadFile(log))
	}
}
