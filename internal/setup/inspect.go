package setup

import (
	"errors"
	"fmt"
	"io/fs"

	"muster/internal/board"
	"muster/internal/disk"
)

// Hooks is how an agent's hooks stand.
type Hooks struct {
	// Binaries are the programs that the installed hooks run. With none, nothing is installed.
	Binaries []string
	// Missing are the events or files that a whole install would have.
	Missing   []string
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
		return s.inspect(claudeHooks())
	case board.Codex:
		return s.inspect(codexHooks())
	}
	return s.opencodeHooks()
}

func (s Setup) inspect(f hookFile) Hooks {
	doc, err := readDocument(f.path, false)
	if err != nil {
		return Hooks{Fault: err}
	}
	var h Hooks
	ours := map[string]handler{}
	for _, event := range f.events {
		found := s.handlers(f, doc.top().get("hooks").get(event))
		if len(found) == 0 {
			h.Missing = append(h.Missing, event)
			continue
		}
		ours[event], h.Binaries = found[0], append(h.Binaries, found[0].binary)
	}
	if f.provider == board.Codex {
		codexTrust(&h, f, ours)
	} else if doc.top().get("disableAllHooks").isTrue() {
		h.Disabled = "disableAllHooks is true in " + f.path
	}
	return h
}

// readDocument reads a missing file as an empty object.
func readDocument(path string, comments bool) (*document, error) {
	content, err := disk.ReadFile(path, maxConfig)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	doc, err := parseDocument(content, comments)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return doc, nil
}
