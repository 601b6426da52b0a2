package setup

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/confedit"
	"muster/internal/disk"
	"muster/internal/homes"
	"muster/internal/tmux"
)

const (
	// Tmux is the target that binds muster's keys.
	Tmux                           = "tmux"
	tmuxLines confedit.MarkedLines = "# added by muster install tmux"
)

// tmuxConfigs lists the files that tmux reads. The first is the one to add to:
// the last that exists, so that muster sees all of the user's bindings.
func tmuxConfigs() []string {
	paths := []string{filepath.Join(os.Getenv("HOME"), ".tmux.conf"), filepath.Join(homes.Config(), "tmux", "tmux.conf")}
	if disk.Stat(paths[1]).Exists() {
		slices.Reverse(paths)
	}
	return paths
}

func (s Setup) tmux(p *Plan, install bool) error {
	line := tmux.ConfigLine(s.Binary)
	for i, path := range tmuxConfigs() {
		err := p.EditText(path, func(content string) (string, error) {
			switch {
			case !install || i > 0:
				return tmuxLines.Remove(content), nil
			case strings.Contains(content, line+" "+string(tmuxLines)):
				return content, nil
			}
			return tmuxLines.Insert(tmuxLines.Remove(content), -1, line), nil
		})
		if err != nil {
			return err
		}
	}
	if install {
		var keys []string
		for _, k := range tmux.Keys() {
			keys = append(keys, k.Name+" "+k.Args)
		}
		p.Notes = append(p.Notes, "after the prefix, unless you have bound the key yourself: "+strings.Join(keys, ", "))
	}
	p.Then = func() (notes []string, err error) { return s.tellTmux(install) }
	return nil
}

// tellTmux makes the change in the server that muster runs under too, which has read its file already.
func (s Setup) tellTmux(install bool) (notes []string, err error) {
	t := tmux.Tmux{Socket: tmux.Enclosing().Socket}
	var taken []tmux.Key
	switch {
	case t.Socket == "":
	case install:
		taken, err = t.Bind(s.Binary)
	default:
		err = t.Unbind()
	}
	for _, k := range taken {
		notes = append(notes, fmt.Sprintf("%s is yours, so bind another: bind KEY run-shell -b 'muster %s --client #{client_name}'", k.Name, k.Args))
	}
	if errors.Is(err, tmux.ErrNoServer) {
		return nil, nil
	}
	return notes, err
}

func (s Setup) checkKeys() []Finding {
	for _, path := range tmuxConfigs() {
		content, _ := disk.ReadFile(path, confedit.MaxSize)
		for line := range strings.Lines(string(content)) {
			if tmuxLines.Marks(line) {
				return checkBinaries("keys run", []string{tmux.ConfigBinary(line)}, "muster install tmux")
			}
		}
	}
	return []Finding{{Level: Absent, Text: "no keys; `muster install tmux` binds some"}}
}
