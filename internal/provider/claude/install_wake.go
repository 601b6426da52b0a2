package claude

import (
	"fmt"
	"slices"

	"github.com/kballard/go-shellquote"

	"muster/internal/confedit"
	"muster/internal/provider"
)

// wakeTimeout, in seconds, can be generous, since Claude does not wait for that hook.
const wakeTimeout = 60

// wakeHooks ask for the bell at the start and after a cd, which drops the watch, and fetch the message when it rings.
// Exit code 2 wakes the model, and is also Go's for a crash. So the shell gives it, and only for a muster that ended well.
func wakeHooks() []ownHook {
	bell := fmt.Sprintf(" %s %s 2>/dev/null || %s || true", provider.BellCommand, Name, drain)
	wake := fmt.Sprintf(` %s %s 2>/dev/null) && test -n "$m" && echo "$m" >&2 && exit 2; %s; exit 0`, provider.WakeCommand, Name, drain)
	return []ownHook{
		{event: "SessionStart", after: bell},
		{event: "SessionStart", before: "m=$(", after: wake, rewakes: true, timeout: wakeTimeout},
		{event: "CwdChanged", after: bell},
		{event: "FileChanged", matcher: "bell", before: "m=$(", after: wake, rewakes: true, timeout: wakeTimeout},
	}
}

func (p Provider) addWakeHooks(plan *provider.InstallPlan) error {
	return plan.EditJSON(confedit.JSONFile{Path: p.hookFile(plan.Muster).Path}, func(edit *confedit.JSONEdit) error {
		for _, hook := range wakeHooks() {
			if err := hook.add(edit, plan.Muster, shellquote.Join(string(plan.Muster))); err != nil {
				return err
			}
		}
		return nil
	})
}

func (p Provider) removeWakeHooks(plan *provider.InstallPlan) error {
	return plan.EditJSON(confedit.JSONFile{Path: p.hookFile(plan.Muster).Path}, func(edit *confedit.JSONEdit) error {
		for _, hook := range slices.Backward(wakeHooks()) {
			hook.remove(edit)
		}
		return nil
	})
}

func (p Provider) inspectWakeHooks() []provider.Finding {
	doc, err := confedit.ReadDocument(p.hookFile("").Path, false)
	if err != nil {
		// The check of the other hooks names the fault.
		return nil
	}
	for _, hook := range wakeHooks() {
		if len(hook.find(doc)) == 0 {
			const problem = "claude is not woken when its tasks end: the install predates that, or lacks its hooks"
			return []provider.Finding{provider.Advice.WithFix(problem, "muster install mcp")}
		}
	}
	return nil
}
