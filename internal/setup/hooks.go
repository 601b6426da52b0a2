package setup

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"muster/internal/board"
	"muster/internal/confedit"
)

// hookFile is a file of the form {"hooks": {EVENT: [{"hooks": [HANDLER]}]}},
// which Claude Code and Codex share.
type hookFile struct {
	provider board.Provider
	path     string
	events   []string
	timeout  int
}

type hookGroup struct {
	Hooks []hookHandler `json:"hooks"`
}

type hookHandler struct {
	Type    string `json:"type"`
	Command string `json:"command"`
	Timeout int    `json:"timeout,omitempty"`
}

// handler is one that runs muster, and its place in a file.
type handler struct {
	command      hookCommand
	written      string
	event        string
	group, index int
	// direct means that it lists its arguments, and so runs without a shell.
	direct bool
	// extended means that it, or its group, has more than a type and a command.
	extended bool
}

// hookList is what a file holds.
type hookList struct {
	path   string
	ours   []handler
	others int
}

func (l hookList) has(event string) bool {
	return slices.ContainsFunc(l.ours, func(h handler) bool { return h.event == event })
}

// listHooks finds muster's handlers, whichever binary they name.
func (s Setup) listHooks(f hookFile, doc *confedit.Document) hookList {
	list := hookList{path: f.path}
	for _, event := range doc.At("hooks").Keys() {
		for g, group := range doc.At("hooks", event).Elements() {
			for i, node := range group.Get("hooks").Elements() {
				h, ok := s.readHandler(node, f.provider)
				if !ok {
					list.others++
					continue
				}
				h.event, h.group, h.index = event, g, i
				h.extended = len(group.Keys()) > 1 || len(node.Keys()) > 2
				list.ours = append(list.ours, h)
			}
		}
	}
	return list
}

func (s Setup) readHandler(node confedit.Node, provider board.Provider) (handler, bool) {
	written := node.Get("command").Text()
	if args := node.Get("args").Elements(); len(args) == 2 && args[0].Text() == "hook" && args[1].Text() == string(provider) {
		return handler{command: hookCommand{program: program{written, written}}, written: written, direct: true}, s.isMuster(written)
	}
	command, ok := s.parseHook(written, provider)
	return handler{command: command, written: written}, ok
}

// rewritten returns what a reinstall makes of a handler's command.
func (s Setup) rewritten(h handler) string {
	renewed := s.renewed(h.command)
	switch {
	case h.direct:
		return renewed.path
	case renewed == h.command:
		return h.written
	}
	return renewed.String()
}

// newCommand is the command for an event that has none: that of the other events, in the user's spelling.
func (s Setup) newCommand(provider board.Provider, installed []handler) string {
	for _, h := range installed {
		if !h.direct && h.command.alone() {
			return s.rewritten(h)
		}
	}
	return HookCommand(s.Binary, provider)
}

// addHooks only appends, and edits in place: Codex ties its trust in a hook to the hook's position.
// moved are handlers that are leaving another file.
func (s Setup) addHooks(p *Plan, f hookFile, moved []handler) error {
	return p.EditJSON(confedit.JSONFile{Path: f.path}, func(e *confedit.JSONEdit) error {
		list := s.listHooks(f, e.Document)
		for _, h := range list.ours {
			if command := s.rewritten(h); command != h.written {
				group := e.At("hooks", h.event).Elements()[h.group]
				group.Get("hooks").Elements()[h.index].Get("command").SetText(command)
			}
		}
		var group bytes.Buffer
		encoder := json.NewEncoder(&group)
		encoder.SetEscapeHTML(false)
		command := s.newCommand(f.provider, slices.Concat(list.ours, moved))
		if err := encoder.Encode(hookGroup{[]hookHandler{{"command", command, f.timeout}}}); err != nil {
			return err
		}
		for _, name := range slices.DeleteFunc(slices.Clone(f.events), list.has) {
			event, err := e.Open("[]", "hooks", name)
			if err != nil {
				return err
			}
			event.Append(bytes.Clone(bytes.TrimSpace(group.Bytes())))
		}
		return nil
	})
}

func (s Setup) removeHooks(p *Plan, f hookFile) error {
	return p.EditJSON(confedit.JSONFile{Path: f.path}, func(e *confedit.JSONEdit) error {
		for _, h := range slices.Backward(s.listHooks(f, e.Document).ours) {
			if !h.command.alone() {
				p.noteLeft(h, f.path)
				continue
			}
			event := e.At("hooks", h.event)
			siblings := event.Elements()[h.group].Get("hooks")
			siblings.DeleteAt(h.index)
			if siblings.Empty() {
				event.DeleteAt(h.group)
			}
			e.Tidy("hooks", h.event)
		}
		return nil
	})
}

func (p *Plan) noteLeft(h handler, path string) {
	p.Notes = append(p.Notes, fmt.Sprintf("your own %s hook in %s also runs muster; it is left as it is", h.event, path))
}
