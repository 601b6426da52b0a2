package setup

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"muster/internal/confedit"
	"muster/internal/disk"
	"muster/internal/tmux"
)

const (
	// Tmux is the target that binds muster's keys.
	Tmux                           = "tmux"
	tmuxLines confedit.MarkedLines = "# added by muster install tmux"
)

func (s Setup) tmux(p *Plan, install bool) error {
	line := tmux.ConfigLine(s.Binary)
	configs := tmuxConfigs()
	target := configs[0].path
	if install && configs[0].foreign() {
		target = configs[0].localFile()
		if target == "" {
			return fmt.Errorf("%s says not to edit it, and reads no local file; add this line where you manage it:\n%s", configs[0].path, line)
		}
	}
	for _, path := range tmuxFiles(configs) {
		err := p.EditText(path, func(content string) (string, error) {
			others := tmuxLines.Remove(content)
			switch {
			case !install || !sameFile(path, target):
				return others, nil
			case strings.Contains(content, line+" "+string(tmuxLines)):
				return content, nil
			}
			return tmuxLines.Insert(others, tmuxEnd(others), line), nil
		})
		if err != nil {
			return err
		}
	}
	p.Then = func() (notes []string, err error) { return s.tellTmux(install) }
	return nil
}

// tellTmux makes the change in the server that muster runs under too, which has read its file already.
func (s Setup) tellTmux(install bool) (notes []string, err error) {
	t := tmux.Tmux{Socket: tmux.Enclosing().Socket}
	var keys []tmux.Key
	switch {
	case t.Socket == "":
	case install:
		keys, err = t.Bind(s.Binary)
	default:
		err = t.Unbind()
	}
	switch {
	case err != nil && !errors.Is(err, tmux.ErrNoServer):
		return nil, err
	case !install:
		return nil, nil
	case err != nil || keys == nil:
		return []string{describeKeys(tmux.DefaultKeys()), "where one is taken, free keys stand in; `muster doctor` in tmux says which"}, nil
	}
	notes = []string{describeKeys(keys)}
	for _, k := range keys {
		if k.Name == "" {
			notes = append(notes, fmt.Sprintf("no key is free, so choose one: bind KEY run-shell -b 'muster %s --client #{client_name}'", k.Args))
		}
	}
	return notes, nil
}

func describeKeys(keys []tmux.Key) string {
	var words, moved []string
	for _, k := range keys {
		if k.Name == "" {
			words = append(words, "no key for "+k.Args)
			continue
		}
		words = append(words, k.Name+" "+k.Args)
		if k.Name != k.Default {
			moved = append(moved, k.Default)
		}
	}
	text := "after the prefix: " + strings.Join(words, ", ")
	if len(moved) > 0 {
		text += " (in place of " + strings.Join(moved, " ") + ", where a key is taken)"
	}
	return text
}

func (s Setup) checkKeys() []Finding {
	for _, path := range tmuxFiles(tmuxConfigs()) {
		content, _ := disk.ReadFile(path, confedit.MaxSize)
		for line := range strings.Lines(string(content)) {
			if tmuxLines.Marks(line) {
				return append(checkBinaries("keys run", []string{tmux.ConfigBinary(line)}, "muster install tmux"), checkBound())
			}
		}
	}
	return []Finding{{Level: Absent, Text: "no keys; `muster install tmux` binds some"}}
}

// checkBound says which keys the server that muster runs under has.
func checkBound() Finding {
	t := tmux.Tmux{Socket: tmux.Enclosing().Socket}
	if t.Socket == "" {
		return Finding{Level: Absent, Text: "run this in tmux to see which keys are bound"}
	}
	keys, err := t.Keys()
	switch {
	case err != nil:
		return Finding{Level: Absent, Text: "cannot see which keys are bound: " + err.Error()}
	case slices.ContainsFunc(keys, func(k tmux.Key) bool { return k.Name == "" }):
		return Finding{Advice, describeKeys(keys), "muster install tmux"}
	}
	return Finding{Text: describeKeys(keys)}
}
