package claude

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"muster/internal/confedit"
	"muster/internal/config"
	"muster/internal/provider"
	"muster/internal/provider/commandhook"
)

// drain takes the payload that a muster which cannot start has left unread.
const drain = "cat >/dev/null 2>&1"

// ownHook is a hook that prints, waits or wakes, and so runs a subcommand of its own.
type ownHook struct {
	event, matcher string
	// before and after surround muster's path in the command.
	before, after string
	rewakes       bool
	// timeout is in seconds. Zero stands for hookTimeout.
	timeout int
}

func (h ownHook) command(call string) string {
	return h.before + call + h.after
}

// program returns what a handler runs, if the handler is this hook.
func (h ownHook) program(handler confedit.Node) (provider.Mention, bool) {
	rest, begins := strings.CutPrefix(handler.Get("command").Text(), h.before)
	call, ends := strings.CutSuffix(rest, h.after)
	if !begins || !ends {
		return provider.Mention{}, false
	}
	return commandhook.ReadCall(call)
}

// find returns the hook's handlers in a settings file.
func (h ownHook) find(doc *confedit.Document) (handlers []confedit.Node) {
	for _, group := range doc.At("hooks", h.event).Elements() {
		for _, handler := range group.Get("hooks").Elements() {
			if _, ours := h.program(handler); ours {
				handlers = append(handlers, handler)
			}
		}
	}
	return handlers
}

// add installs or renews the hook. call is how a shell starts muster.
func (h ownHook) add(edit *confedit.JSONEdit, muster provider.Binary, call string) error {
	handlers := h.find(edit.Document)
	for _, handler := range handlers {
		if program, _ := h.program(handler); !muster.IsSelf(program) {
			handler.Get("command").SetText(h.command(call))
		}
	}
	if len(handlers) > 0 {
		return nil
	}
	entry := commandhook.Entry{Command: h.command(call), Timeout: cmp.Or(h.timeout, hookTimeout)}
	if h.rewakes {
		entry.Rewake = true
		entry.Summary = "Delegated tasks ended"
		entry.Message = "muster:"
	}
	return commandhook.Append(edit, h.event, h.matcher, entry)
}

func (h ownHook) remove(edit *confedit.JSONEdit) {
	for i, group := range slices.Backward(edit.At("hooks", h.event).Elements()) {
		for j, handler := range slices.Backward(group.Get("hooks").Elements()) {
			if _, ours := h.program(handler); ours {
				commandhook.Delete(edit, h.event, i, j)
			}
		}
	}
}

// askTimeout, in seconds, is a day. After it the dialog stays, for the pane to answer.
const askTimeout = 24 * 60 * 60

// askHook waits for a dashboard's answer. Only what it prints decides: the shell hides a crash and its exit code.
func askHook() ownHook {
	after := fmt.Sprintf(" %s %s 2>/dev/null || %s || true", provider.AskCommand, Name, drain)
	return ownHook{event: "PermissionRequest", after: after, timeout: askTimeout}
}

func noteAskHook(plan *provider.InstallPlan, settings string) {
	if !hasAskHook(settings) && config.Answers() {
		plan.NoteAnswers(config.Path())
	}
}

func hasAskHook(settings string) bool {
	doc, err := confedit.ReadDocument(settings, false)
	return err == nil && len(askHook().find(doc)) > 0
}

func inspectAskHook(doc *confedit.Document, status *provider.HookStatus) {
	handlers := askHook().find(doc)
	for _, handler := range handlers {
		program, _ := askHook().program(handler)
		status.Binaries = append(status.Binaries, program.Path)
	}
	switch {
	case !config.Answers():
	case len(handlers) == 0:
		const problem = "its prompts cannot be answered from the dashboard: the install predates that"
		status.Findings = append(status.Findings, provider.Advice.WithFix(problem, "muster install claude"))
	default:
		status.Findings = append(status.Findings, provider.AnswersWork())
	}
}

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
