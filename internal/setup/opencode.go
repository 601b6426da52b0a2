package setup

import (
	"bytes"
	"embed"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"regexp"

	"muster/internal/board"
	"muster/internal/disk"
	"muster/internal/homes"
)

//go:embed plugin
var pluginSource embed.FS

// pluginMark opens each file that muster has written.
const pluginMark = "// Written by `muster install opencode`"

// pluginFile is the plugin for one line of opencode. Both lines load the pair without complaint.
type pluginFile struct{ path, entry string }

func pluginFiles() []pluginFile {
	dir := filepath.Join(homes.Of(board.OpenCode), "plugins")
	return []pluginFile{{filepath.Join(dir, "muster.js"), "v1.js"}, {filepath.Join(dir, "muster-tui", "tui.js"), "v2.js"}}
}

func (f pluginFile) content(binary string) []byte {
	shared, _ := pluginSource.ReadFile("plugin/forward.js")
	entry, _ := pluginSource.ReadFile("plugin/" + f.entry)
	quoted, _ := json.Marshal(binary)
	return append(bytes.Replace(shared, []byte("MUSTER_BINARY"), quoted, 1), entry...)
}

func (s Setup) opencode(p *Plan, install bool) error {
	for _, f := range pluginFiles() {
		err := p.edit(f.path, func(content []byte) ([]byte, error) {
			theirs := content != nil && !bytes.HasPrefix(content, []byte(pluginMark))
			switch {
			case theirs && install:
				return nil, errors.New("muster did not write this file")
			case theirs:
				return content, nil
			case install:
				return f.content(s.Binary), nil
			}
			return nil, nil
		})
		if err != nil {
			return err
		}
	}
	if last := len(p.Edits) - 1; last >= 0 && install {
		p.Notes = append(p.Notes, "restart opencode to load the plugin")
	} else if last >= 0 {
		p.Edits[last].then = func() error {
			_ = os.Remove(filepath.Dir(pluginFiles()[1].path)) // It stays if it holds anything else.
			return nil
		}
	}
	return nil
}

func (s Setup) opencodeHooks() Hooks {
	var h Hooks
	for _, f := range pluginFiles() {
		content, _ := disk.ReadFile(f.path, maxConfig)
		match := regexp.MustCompile(`(?m)^const muster = (".*")\r?$`).FindSubmatch(content)
		var binary string
		if match == nil || json.Unmarshal(match[1], &binary) != nil {
			h.Missing = append(h.Missing, f.path)
			continue
		}
		if h.Binaries = append(h.Binaries, binary); !bytes.Equal(content, f.content(binary)) {
			h.Missing = append(h.Missing, "this version's "+f.path)
		}
	}
	return h
}
