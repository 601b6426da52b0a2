package commandhook

import (
	"slices"

	"muster/internal/confedit"
	"muster/internal/provider"
)

// Handler is a hook that runs muster, and its place in a file.
type Handler struct {
	Event string
	// Group counts among the event's groups, and Index among the group's handlers.
	Group, Index int
	// Command is as it is written, and Renewed is what a reinstall makes of it.
	Command, Renewed string
	// OnlyRunsHook means that the command does nothing else. Any other is the user's.
	OnlyRunsHook bool
	// Extended means that the handler, or its group, has more than a type and a command.
	Extended bool

	binary string
	// direct means that it lists its arguments, and so runs without a shell.
	direct    bool
	unguarded bool
}

// List is the hooks that one file holds.
type List struct {
	Path string
	Ours []Handler
	// Others counts the handlers that do not run muster.
	Others int
}

// Lacks returns those of the events for which none of muster's handlers is listed.
func (l List) Lacks(events []string) []string {
	return slices.DeleteFunc(slices.Clone(events), func(event string) bool {
		return slices.ContainsFunc(l.Ours, func(h Handler) bool { return h.Event == event })
	})
}

// NoteLeft tells the user that uninstall leaves one of the list's handlers.
func (l List) NoteLeft(plan *provider.InstallPlan, h Handler) {
	plan.Note("your own %s hook in %s also runs muster; it is left as it is", h.Event, l.Path)
}

// List finds muster's handlers in the file's content, whichever muster they name.
func (f File) List(doc *confedit.Document) List {
	list := List{Path: f.Path}
	for _, event := range doc.At("hooks").Keys() {
		for groupIndex, group := range doc.At("hooks", event).Elements() {
			for index, node := range group.Get("hooks").Elements() {
				handler, ok := f.readHandler(node)
				if !ok || !f.Muster.IsMuster(handler.binary) {
					list.Others++
					continue
				}
				handler.Event = event
				handler.Group = groupIndex
				handler.Index = index
				handler.Extended = len(group.Keys()) > 1 || len(node.Keys()) > 2
				list.Ours = append(list.Ours, handler)
			}
		}
	}
	return list
}

// readHandler reads a handler that gives some program the arguments of muster's hook.
func (f File) readHandler(node confedit.Node) (Handler, bool) {
	text := node.Get("command").Text()
	handler := Handler{Command: text, Renewed: text}
	args := node.Get("args").Elements()
	if len(args) == 2 && args[0].Text() == "hook" && args[1].Text() == string(f.Provider) {
		handler.direct = true
		handler.binary = text
		handler.OnlyRunsHook = true
		if !f.Muster.IsSelf(provider.PlainMention(text)) {
			handler.Renewed = string(f.Muster)
		}
		return handler, true
	}
	command, ok := parseCommand(text, f.Provider)
	if !ok {
		return Handler{}, false
	}
	handler.binary = command.program.Path
	handler.OnlyRunsHook = command.onlyRunsHook
	handler.unguarded = command.unguarded()
	renewed := command.renewed(f.Muster)
	if renewed != command {
		handler.Renewed = renewed.String()
	}
	return handler, true
}

// Inspect checks that the lists cover every event between them.
func Inspect(events []string, lists ...List) provider.HookStatus {
	status := provider.HookStatus{Missing: events}
	for _, list := range lists {
		status.Missing = list.Lacks(status.Missing)
		for _, handler := range list.Ours {
			status.Binaries = append(status.Binaries, handler.binary)
			if handler.unguarded {
				status.Outdated = "the hooks work, but would disturb the agent if muster could not start"
			}
		}
	}
	return status
}
