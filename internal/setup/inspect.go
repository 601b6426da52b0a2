package setup

import (
	"slices"

	"muster/internal/board"
)

// Hooks is how an agent's hooks stand.
type Hooks struct {
	// Binaries are the programs that the installed hooks run. With none, nothing is installed.
	Binaries []string
	// Missing are the events or files that a whole install would have.
	Missing []string
	// Outdated says what a reinstall would improve in hooks that work.
	Outdated  string
	Untrusted bool
	// Reworded means that Codex seems to have approved other commands than the present ones.
	Reworded bool
	// Disabled names a setting that turns hooks off.
	Disabled string
	// Fault is a file that cannot be read.
	Fault error
}

// Hooks reads how an agent's hooks stand.
func (s Setup) Hooks(provider board.Provider) Hooks {
	switch provider {
	case board.Claude:
		return s.inspectClaude()
	case board.Codex:
		return s.inspectCodex()
	}
	return s.inspectOpencode()
}

// inspectHooks checks that the files cover every event between them.
func inspectHooks(events []string, lists ...hookList) Hooks {
	h := Hooks{Missing: slices.Clone(events)}
	for _, list := range lists {
		h.Missing = slices.DeleteFunc(h.Missing, list.has)
		for _, found := range list.ours {
			h.Binaries = append(h.Binaries, found.command.path)
			if !found.direct && found.command.unguarded() {
				h.Outdated = "the hooks work, but would disturb the agent if muster could not start"
			}
		}
	}
	return h
}
