package commandhook

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"muster/internal/confedit"
	"muster/internal/provider"
	"muster/internal/session"
)

// File is a file of the form {"hooks": {EVENT: [{"hooks": [HANDLER]}]}}, and the hooks that muster wants in it.
type File struct {
	Path     string
	Muster   provider.Binary
	Provider session.Provider
	Events   []string
	// Timeout is in the agent's own unit. Zero leaves the agent's default.
	Timeout int
	// Name labels each handler, for an agent that shows its hooks by name.
	Name string
}

// Add renews muster's handlers, and adds one to each event that has none. It only appends, and edits in place,
// since an agent may tie its trust in a hook to the hook's position. moved are handlers that are leaving another file.
func (f File) Add(plan *provider.InstallPlan, moved ...Handler) error {
	return plan.EditJSON(confedit.JSONFile{Path: f.Path}, func(edit *confedit.JSONEdit) error { return f.AddTo(edit, moved...) })
}

// AddTo is Add as a part of a larger edit.
func (f File) AddTo(edit *confedit.JSONEdit, moved ...Handler) error {
	list := f.List(edit.Document)
	for _, handler := range list.Ours {
		if handler.Renewed != handler.Command {
			groupOf(edit, handler).Elements()[handler.Index].Get("command").SetText(handler.Renewed)
		}
	}
	entry := Entry{Name: f.Name, Command: f.NewCommand(slices.Concat(list.Ours, moved)), Timeout: f.Timeout}
	for _, event := range list.Lacks(f.Events) {
		if err := Append(edit, event, "", entry); err != nil {
			return err
		}
	}
	return nil
}

// Remove takes out muster's handlers, but not a command that the user has made do more.
func (f File) Remove(plan *provider.InstallPlan) error {
	return plan.EditJSON(confedit.JSONFile{Path: f.Path}, func(edit *confedit.JSONEdit) error {
		f.RemoveFrom(edit, plan)
		return nil
	})
}

// RemoveFrom is Remove as a part of a larger edit.
func (f File) RemoveFrom(edit *confedit.JSONEdit, plan *provider.InstallPlan) {
	list := f.List(edit.Document)
	for _, handler := range slices.Backward(list.Ours) {
		if !handler.OnlyRunsHook {
			list.NoteLeft(plan, handler)
			continue
		}
		Delete(edit, handler.Event, handler.Group, handler.Index)
	}
}

// NewCommand is the command for an event that has none: that of the other events, in the user's spelling.
func (f File) NewCommand(installed []Handler) string {
	for _, handler := range installed {
		if !handler.direct && handler.OnlyRunsHook {
			return handler.Renewed
		}
	}
	return Command(string(f.Muster), f.Provider)
}

// Call returns how a shell command starts this muster: in the user's spelling, and with their variables, if the hooks have any.
func (f File) Call(doc *confedit.Document) string {
	command, ok := parseCommand(f.NewCommand(f.List(doc).Ours), f.Provider)
	if !ok {
		return shellMention(string(f.Muster)).Spelling
	}
	// A shell that has been replaced can guard nothing.
	return strings.TrimPrefix(command.prefix, "exec ") + command.program.Spelling
}

// groupOf returns the array that holds a handler.
func groupOf(edit *confedit.JSONEdit, handler Handler) confedit.Node {
	return edit.At("hooks", handler.Event).Elements()[handler.Group].Get("hooks")
}

// Entry is a handler as it is written.
type Entry struct {
	Type    string `json:"type"`
	Name    string `json:"name,omitempty"`
	Command string `json:"command"`
	Timeout int    `json:"timeout,omitempty"`
	// Rewake has the handler start a turn. Without the other two, the user and the model are told of a blocking error.
	Rewake  bool   `json:"asyncRewake,omitempty"`
	Summary string `json:"rewakeSummary,omitempty"`
	Message string `json:"rewakeMessage,omitempty"`
}

// Append gives an event a new group, with one handler.
func Append(edit *confedit.JSONEdit, event, matcher string, entry Entry) error {
	type group struct {
		Matcher string  `json:"matcher,omitempty"`
		Hooks   []Entry `json:"hooks"`
	}
	entry.Type = "command"
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false) // The guard's > and & stay readable.
	if err := encoder.Encode(group{matcher, []Entry{entry}}); err != nil {
		return err
	}
	groups, err := edit.Open("[]", "hooks", event)
	if err != nil {
		return err
	}
	groups.Append(bytes.TrimSpace(encoded.Bytes()))
	return nil
}

// Delete takes out one handler, with the group and the event that it leaves empty.
func Delete(edit *confedit.JSONEdit, event string, group, index int) {
	handlers := edit.At("hooks", event).Elements()[group].Get("hooks")
	handlers.DeleteAt(index)
	if handlers.Empty() {
		edit.At("hooks", event).DeleteAt(group)
	}
	edit.Tidy("hooks", event)
}
