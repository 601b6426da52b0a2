package setup

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"muster/internal/board"
	"muster/internal/confedit"
	"muster/internal/homes"
)

const (
	titleLines confedit.MarkedLines = "# added by muster install codex"
	// titleItems is Codex's default title, and the thread's id.
	titleItems = `["activity", "thread-title", "project-name", "thread-id"]`
)

// codexConfig is the part of config.toml that muster reads.
type codexConfig struct {
	TUI struct {
		Title []string `toml:"terminal_title"`
	} `toml:"tui"`
	Servers  map[string]codexServer `toml:"mcp_servers"`
	Features struct {
		Hooks *bool `toml:"hooks"`
	} `toml:"features"`
	Hooks struct {
		State map[string]struct {
			Hash    string `toml:"trusted_hash"`
			Enabled *bool  `toml:"enabled"`
		} `toml:"state"`
	} `toml:"hooks"`
}

func codexConfigPath() string { return filepath.Join(homes.Of(board.Codex), "config.toml") }

func readCodexConfig() (codexConfig, error) {
	content, err := confedit.Read(codexConfigPath())
	if err != nil {
		return codexConfig{}, err
	}
	config, err := confedit.ParseTOML[codexConfig](string(content))
	if err != nil {
		err = fmt.Errorf("%s: %w", codexConfigPath(), err)
	}
	return config, err
}

func (s Setup) codex(p *Plan, install bool) error {
	filed, inline, err := s.readCodexHooks()
	if err != nil {
		return err
	}
	wantInline := install && belongInline(filed, inline)
	if install && !wantInline {
		err = s.addHooks(p, codexHooks(), inline.ours)
	} else {
		err = s.removeHooks(p, codexHooks())
	}
	if err != nil {
		return err
	}
	hooksChange := len(p.Edits) > 0
	err = p.EditText(codexConfigPath(), func(content string) (_ string, err error) {
		text := confedit.TOML(content)
		if wantInline {
			text, err = s.addInlineHooks(text, filed.ours)
		} else {
			text, err = s.removeInlineHooks(p, text)
		}
		if err != nil {
			return "", err
		}
		hooksChange = hooksChange || string(text) != content
		return editTitle(p, string(text), install)
	})
	// Hooks leave one file only once the other has them.
	p.Ordered = install && len(filed.ours)+len(inline.ours) > 0
	if wantInline {
		slices.Reverse(p.Edits)
	}
	if hooksChange && install {
		p.Notes = append(p.Notes, "Codex runs no hook until you approve it: "+approveFix)
	} else if hooksChange && filed.others+inline.others > 0 {
		p.Notes = append(p.Notes, "Codex may ask you to review any hooks that came after muster's again")
	}
	return err
}

func editTitle(p *Plan, content string, install bool) (string, error) {
	config, err := confedit.ParseTOML[codexConfig](content)
	switch {
	case err != nil:
		return "", err
	case !install && !strings.Contains(content, titleItems+" "+string(titleLines)):
		// The user has made the setting their own.
		return content, nil
	case !install:
		return titleLines.Remove(content), nil
	case slices.Contains(config.TUI.Title, "thread-id"):
		return content, nil
	}
	if changed, ok := addTitle(content); ok {
		p.Notes = append(p.Notes, "terminal_title now shows the thread id, the only sure way to tell which pane a thread is in")
		return changed, nil
	}
	advice := `add "thread-id" to tui.terminal_title in ` + codexConfigPath()
	p.Notes = append(p.Notes, advice+"; without it, threads with one name have no pane")
	return content, nil
}

// addTitle tries each way in which TOML can spell the table, and lets the parser judge.
func addTitle(content string) (string, bool) {
	const setting = "terminal_title = " + titleItems
	var candidates []string
	for i, line := range slices.Collect(strings.Lines(content)) {
		if regexp.MustCompile(`^\W*\[\s*["']?tui["']?\s*\]`).MatchString(line) {
			candidates = append(candidates, titleLines.Insert(content, i+1, setting))
		}
	}
	candidates = append(candidates, titleLines.Insert(content, -1, "[tui]", setting), titleLines.Insert(content, 0, "tui."+setting))
	for _, changed := range candidates {
		if config, err := confedit.ParseTOML[codexConfig](changed); err == nil && slices.Contains(config.TUI.Title, "thread-id") {
			return changed, true
		}
	}
	return content, false
}
