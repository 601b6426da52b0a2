package setup

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"muster/internal/board"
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

// handler is one of muster's, and its place among an event's groups.
type handler struct {
	node
	group, index int
	binary       string
}

// handlers finds muster's handlers for an event, whichever binary they name.
func (s Setup) handlers(f hookFile, event node) []handler {
	var ours []handler
	for g, group := range event.elements() {
		for i, h := range group.get("hooks").elements() {
			words, _ := shellquote.Split(h.get("command").text())
			if len(words) == 3 && words[1] == "hook" && words[2] == string(f.provider) && s.isMuster(words[0]) {
				ours = append(ours, handler{h, g, i, words[0]})
			}
		}
	}
	return ours
}

func (s Setup) isMuster(program string) bool {
	return program == s.Binary || strings.HasPrefix(filepath.Base(program), "muster")
}

func (s Setup) hooks(p *Plan, f hookFile, install bool) error {
	return s.editJSON(p, f.path, false, func(e *jsonEdit) error {
		if install {
			return s.addHooks(e, f)
		}
		s.removeHooks(e, f)
		return nil
	})
}

// addHooks only appends, and edits in place: Codex ties its trust in a hook to the hook's position.
func (s Setup) addHooks(e *jsonEdit, f hookFile) error {
	command := shellquote.Join(s.Binary, "hook", string(f.provider))
	group, err := json.Marshal(hookGroup{[]hookHandler{{"command", command, f.timeout}}})
	if err != nil {
		return err
	}
	for _, name := range f.events {
		event, err := e.open("[]", "hooks", name)
		if err != nil {
			return err
		}
		ours := s.handlers(f, event)
		if len(ours) == 0 {
			event.append(group)
		}
		for _, h := range ours {
			if h.binary != s.Binary {
				h.get("command").setText(command)
			}
		}
	}
	return nil
}

func (s Setup) removeHooks(e *jsonEdit, f hookFile) {
	for _, name := range e.at("hooks").keys() {
		event := e.at("hooks", name)
		ours := s.handlers(f, event)
		for _, h := range slices.Backward(ours) {
			siblings := event.elements()[h.group].get("hooks")
			if siblings.deleteAt(h.index); siblings.empty() {
				event.deleteAt(h.group)
			}
		}
		if len(ours) > 0 {
			e.tidy("hooks", name)
		}
	}
}
