package setup

import (
	"bytes"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"muster/internal/board"
	"muster/internal/confedit"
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
		err := p.EditFile(f.path, func(content []byte) ([]byte, error) {
			theirs := content != nil && !bytes.HasPrefix(content, []byte(pluginMark))
			switch {
			case theirs && install:
				return nil, errors.New("muster did not write this file")
			case theirs:
				return content, nil
			case install:
				if binary, ok := pluginBinary(content); ok && s.isSelf(program{binary, binary}) {
					return f.content(binary), nil
				}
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
		p.Edits[last].Then = func() error {
			_ = os.Remove(filepath.Dir(pluginFiles()[1].path)) // It stays if it holds anything else.
			return nil
		}
	}
	return nil
}

// pluginBinary returns the program that an installed plugin runs.
func pluginBinary(content []byte) (binary string, ok bool) {
	match := regexp.MustCompile(`(?m)^const muster = (".*")\r?$`).FindSubmatch(content)
	ok = match != nil && json.Unmarshal(match[1], &binary) == nil
	return binary, ok
}

func (s Setup) inspectOpencode() Hooks {
	var h Hooks
	for _, f := range pluginFiles() {
		content, _ := confedit.Read(f.path)
		binary, ok := pluginBinary(content)
		if !ok {
			h.Missing = append(h.Missing, f.path)
			continue
		}
		h.Binaries = append(h.Binaries, binary)
		if !bytes.Equal(content, f.content(binary)) {
			h.Outdated = f.path + " is not this version's"
		}
	}
	return h
}

func opencodeServers() serverList {
	dir := homes.Of(board.OpenCode)
	files := []confedit.JSONFile{
		{Path: filepath.Join(dir, "opencode.json"), Comments: true},
		{Path: filepath.Join(dir, "opencode.jsonc"), Comments: true},
	}
	if disk.Stat(files[1].Path).Exists() {
		slices.Reverse(files)
	}
	return serverList{
		files: files,
		// 2.x reads 1.x's form too.
		places:    [][]string{{"mcp"}, {"mcp", "servers"}},
		reference: regexp.MustCompile(`\{env:([^}]+)\}`),
		entry: func(binary json.RawMessage) json.RawMessage {
			return fmt.Appendf(nil, `{"type":"local","command":[%s,"mcp"]}`, binary)
		},
	}
}
