package setup

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"muster/detector"
	"muster/internal/board"
	"muster/internal/disk"
	"muster/internal/homes"
)

const (
	titleLines markedLines = "# added by muster install codex"
	// titleItems is Codex's default title, and the thread's id.
	titleItems = `["activity", "thread-title", "project-name", "thread-id"]`
	approveFix = `start Codex and trust muster's hooks at "Hooks need review", or under /hooks`
)

// codexConfig is the part of config.toml that muster reads.
type codexConfig struct {
	TUI struct {
		Title []string `toml:"terminal_title"`
	} `toml:"tui"`
	Servers map[string]struct {
		Command   string   `toml:"command"`
		Variables []string `toml:"env_vars"`
	} `toml:"mcp_servers"`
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

func codexHooks() hookFile {
	return hookFile{provider: board.Codex, path: filepath.Join(homes.Of(board.Codex), "hooks.json"), events: detector.CodexEvents()}
}

func codexConfigPath() string { return filepath.Join(homes.Of(board.Codex), "config.toml") }

func readCodexConfig() (codexConfig, error) {
	content, _ := disk.ReadFile(codexConfigPath(), maxConfig)
	config, err := parseTOML[codexConfig](string(content))
	if err != nil {
		err = fmt.Errorf("%s: %w", codexConfigPath(), err)
	}
	return config, err
}

func (s Setup) codex(p *Plan, install bool) error {
	if err := s.hooks(p, codexHooks(), install); err != nil {
		return err
	}
	if len(p.Edits) > 0 && install {
		p.Notes = append(p.Notes, "Codex runs no hook until you approve it: "+approveFix)
	} else if len(p.Edits) > 0 && p.Edits[0].after != nil {
		p.Notes = append(p.Notes, "Codex may ask you to review any hooks that came after muster's again")
	}
	return p.editText(codexConfigPath(), func(content string) (string, error) {
		config, err := parseTOML[codexConfig](content)
		switch {
		case err != nil:
			return "", err
		case !install && !strings.Contains(content, titleItems+" "+string(titleLines)):
			// The user has made the setting their own.
			return content, nil
		case !install:
			return titleLines.remove(content), nil
		case slices.Contains(config.TUI.Title, "thread-id"):
			return content, nil
		}
		if changed, ok := addTitle(content); ok {
			p.Notes = append(p.Notes, "terminal_title now shows the thread id, the only sure way to tell which pane a thread is in")
			return changed, nil
		}
		p.Notes = append(p.Notes, `add "thread-id" to tui.terminal_title in `+codexConfigPath()+"; without it, threads with one name have no pane")
		return content, nil
	})
}

// addTitle tries each way in which TOML can spell the table, and lets the parser judge.
func addTitle(content string) (string, bool) {
	const setting = "terminal_title = " + titleItems
	var candidates []string
	for i, line := range slices.Collect(strings.Lines(content)) {
		if regexp.MustCompile(`^\W*\[\s*["']?tui["']?\s*\]`).MatchString(line) {
			candidates = append(candidates, titleLines.insert(content, i+1, setting))
		}
	}
	for _, changed := range append(candidates, titleLines.insert(content, -1, "[tui]", setting), titleLines.insert(content, 0, "tui."+setting)) {
		if config, err := parseTOML[codexConfig](changed); err == nil && slices.Contains(config.TUI.Title, "thread-id") {
			return changed, true
		}
	}
	return content, false
}

// codexTrust only reads the user's approval. Giving it is Codex's business.
func codexTrust(h *Hooks, f hookFile, ours map[string]handler) {
	config, err := readCodexConfig()
	if h.Fault = err; config.Features.Hooks != nil && !*config.Features.Hooks {
		h.Disabled = "features.hooks is false in " + codexConfigPath()
	}
	resolved, _ := filepath.EvalSymlinks(filepath.Dir(f.path))
	for event, at := range ours {
		name := strings.ToLower(regexp.MustCompile(`\B[A-Z]`).ReplaceAllString(event, "_$0"))
		place := fmt.Sprintf(":%s:%d:%d", name, at.group, at.index)
		state, ok := config.Hooks.State[f.path+place]
		if !ok {
			state = config.Hooks.State[filepath.Join(resolved, filepath.Base(f.path))+place]
		}
		if state.Hash == "" || state.Enabled != nil && !*state.Enabled {
			h.Untrusted = true
		} else if state.Hash != codexHash(name, at) {
			h.Reworded = true
		}
	}
}

// codexHash is what Codex 0.177 stores on approving a handler. It is not
// documented, so a mismatch is only ever advice.
func codexHash(event string, h handler) string {
	timeout := 600
	if event == "session_end" || event == "interrupt" {
		timeout = 1
	}
	identity := fmt.Sprintf(`{"event_name":%q,"hooks":[{"async":false,"command":%q,"timeout":%d,"type":"command"}]}`, event, h.get("command").text(), timeout)
	return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(identity)))
}
