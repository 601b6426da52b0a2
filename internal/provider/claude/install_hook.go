package claude

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"muster/internal/confedit"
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

func (h ownHook) newGroup(call string) (json.RawMessage, error) {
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
	hook := handler{Type: "command", Command: h.command(call), Timeout: cmp.Or(h.timeout, hookTimeout)}
	if h.rewakes {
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
	group, err := h.newGroup(call)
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

func (h ownHook) remove(edit *confedit.JSONEdit) {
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
