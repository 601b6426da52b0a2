package claude

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"muster/internal/confedit"
	"muster/internal/provider"
	"muster/internal/provider/commandhook"
)

// wakeHook is one of the hooks through which Claude is woken.
type wakeHook struct {
	event, matcher string
	// before and after surround muster's path in the command.
	before, after string
	rewakes       bool
}

// wakeHooks ask for the bell at the start and after a cd, which drops the watch, and fetch the message when it rings.
// Exit code 2 wakes the model, and is also Go's for a crash. So the shell gives it, and only for a muster that ended well.
func wakeHooks() []wakeHook {
	const drain = "cat >/dev/null 2>&1"
	bell := fmt.Sprintf(" %s %s 2>/dev/null || %s || true", provider.BellCommand, Name, drain)
	wake := fmt.Sprintf(` %s %s 2>/dev/null) && test -n "$m" && echo "$m" >&2 && exit 2; %s; exit 0`, provider.WakeCommand, Name, drain)
	return []wakeHook{
		{event: "SessionStart", after: bell},
		{event: "SessionStart", before: "m=$(", after: wake, rewakes: true},
		{event: "CwdChanged", after: bell},
		{event: "FileChanged", matcher: "bell", before: "m=$(", after: wake, rewakes: true},
	}
}

func (h wakeHook) command(muster provider.Binary) string {
	return h.before + shellquote.Join(string(muster)) + h.after
}

// program returns what a handler runs, if the handler is this hook.
func (h wakeHook) program(handler confedit.Node) (provider.Mention, bool) {
	rest, begins := strings.CutPrefix(handler.Get("command").Text(), h.before)
	spelling, ends := strings.CutSuffix(rest, h.after)
	return commandhook.ReadMention(spelling), begins && ends
}

// find returns the hook's handlers in a settings file.
func (h wakeHook) find(doc *confedit.Document) (handlers []confedit.Node) {
	for _, group := range doc.At("hooks", h.event).Elements() {
		for _, handler := range group.Get("hooks").Elements() {
			if _, ours := h.program(handler); ours {
				handlers = append(handlers, handler)
			}
		}
	}
	return handlers
}

func (h wakeHook) newGroup(muster provider.Binary) (json.RawMessage, error) {
	type handler struct {
		Type    string `json:"type"`
		Command string `json:"command"`
		Timeout int    `json:"timeout"`
		Rewake  bool   `json:"asyncRewake,omitempty"`
		// Without these two, the user and the model are told of a blocking error.
		Summary string `json:"rewakeSummary,omitempty"`
		Message string `json:"rewakeMessage,omitempty"`
	}
	type group struct {
		Matcher string    `json:"matcher,omitempty"`
		Hooks   []handler `json:"hooks"`
	}
	hook := handler{Type: "command", Command: h.command(muster), Timeout: hookTimeout}
	if h.rewakes {
		hook.Timeout = wakeTimeout
		hook.Rewake = true
		hook.Summary = "Delegated tasks ended"
		hook.Message = "muster:"
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(group{Matcher: h.matcher, Hooks: []handler{hook}})
	return bytes.TrimSpace(text.Bytes()), err
}

// wakeTimeout, in seconds, can be generous, since Claude does not wait for that hook.
const wakeTimeout = 60

func (h wakeHook) add(edit *confedit.JSONEdit, muster provider.Binary) error {
	handlers := h.find(edit.Document)
	for _, handler := range handlers {
		if program, _ := h.program(handler); !muster.IsSelf(program) {
			handler.Get("command").SetText(h.command(muster))
		}
	}
	if len(handlers) > 0 {
		return nil
	}
	group, err := h.newGroup(muster)
	if err != nil {
		return err
	}
	groups, err := edit.Open("[]", "hooks", h.event)
	if err != nil {
		return err
	}
	groups.Append(group)
	return nil
}

func (h wakeHook) remove(edit *confedit.JSONEdit) {
	for i, group := range slices.Backward(edit.At("hooks", h.event).Elements()) {
		handlers := group.Get("hooks")
		for j, handler := range slices.Backward(handlers.Elements()) {
			if _, ours := h.program(handler); !ours {
				continue
			}
			handlers.DeleteAt(j)
			if handlers.Empty() {
				edit.At("hooks", h.event).DeleteAt(i)
				edit.Tidy("hooks", h.event)
			}
		}
	}
}

func (p Provider) addWakeHooks(plan *provider.InstallPlan) error {
	return plan.EditJSON(confedit.JSONFile{Path: p.hookFile(plan.Muster).Path}, func(edit *confedit.JSONEdit) error {
		for _, hook := range wakeHooks() {
			if err := hook.add(edit, plan.Muster); err != nil {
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
