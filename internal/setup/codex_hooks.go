package setup

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"muster/internal/board"
	"muster/internal/confedit"
	"muster/internal/disk"
	"muster/internal/homes"
	"muster/internal/provider/codex"
)

const codexHookLines confedit.MarkedLines = "# added by muster install codex (hooks)"

const approveFix = `start Codex and trust muster's hooks at "Hooks need review", or under /hooks`

func codexHooks() hookFile {
	return hookFile{provider: board.Codex, path: filepath.Join(homes.Of(board.Codex), "hooks.json"), events: codex.HookNames()}
}

// listInlineHooks reads the hooks of config.toml, which have the shape of those in hooks.json.
func (s Setup) listInlineHooks(text confedit.TOML) (hookList, error) {
	config, err := confedit.ParseTOML[struct {
		Hooks map[string]any `toml:"hooks" json:"hooks"`
	}](string(text))
	if err != nil {
		return hookList{}, err
	}
	asJSON, err := json.Marshal(config)
	if err != nil {
		return hookList{}, err
	}
	doc, err := confedit.ParseDocument(asJSON, false)
	if err != nil {
		return hookList{}, err
	}
	return s.listHooks(hookFile{provider: board.Codex, path: codexConfigPath()}, doc), nil
}

// readCodexHooks returns the hooks of hooks.json and those of config.toml.
func (s Setup) readCodexHooks() (filed, inline hookList, err error) {
	doc, err := confedit.ReadDocument(codexHooks().path, false)
	if err != nil {
		return filed, inline, err
	}
	content, err := confedit.Read(codexConfigPath())
	if err != nil {
		return filed, inline, err
	}
	inline, err = s.listInlineHooks(confedit.TOML(content))
	if err != nil {
		return filed, inline, fmt.Errorf("%s: %w", codexConfigPath(), err)
	}
	return s.listHooks(codexHooks(), doc), inline, nil
}

// belongInline chooses config.toml over hooks.json. Codex warns at each start if both hold hooks,
// so muster's go where the user's are. They never leave a file in which the user has adapted them.
func belongInline(filed, inline hookList) bool {
	adapted := func(h handler) bool { return h.extended || !h.command.alone() }
	switch {
	case slices.ContainsFunc(inline.ours, adapted):
		return true
	case slices.ContainsFunc(filed.ours, adapted):
		return false
	case (inline.others > 0) != (filed.others > 0):
		return inline.others > 0
	}
	return len(inline.ours) > 0
}

// inlineGroup is a group for an event that is written as an array, to which no table can be added.
func inlineGroup(command string) string {
	return `{ hooks = [{ type = "command", command = ` + confedit.Quote(command) + ` }] }`
}

func (s Setup) addInlineHooks(text confedit.TOML, moved []handler) (confedit.TOML, error) {
	list, err := s.listInlineHooks(text)
	if err != nil {
		return "", err
	}
	for _, h := range list.ours {
		if command := s.rewritten(h); command != h.written {
			text = text.SetString(command, "hooks", h.event, strconv.Itoa(h.group), "hooks", strconv.Itoa(h.index), "command")
		}
	}
	command := s.newCommand(board.Codex, slices.Concat(list.ours, moved))
	for _, event := range slices.DeleteFunc(codex.HookNames(), list.has) {
		if text.Lines("hooks", event) != "" {
			text = text.Append(inlineGroup(command), "hooks", event)
			continue
		}
		text = confedit.TOML(codexHookLines.Insert(string(text), -1,
			"[[hooks."+event+"]]", "[[hooks."+event+".hooks]]", `type = "command"`, "command = "+confedit.Quote(command)))
	}
	if _, err := s.listInlineHooks(text); err != nil {
		return "", fmt.Errorf("no hook can be added unless hooks is written as a [hooks] table: %w", err)
	}
	return text, nil
}

func (s Setup) removeInlineHooks(p *Plan, text confedit.TOML) (confedit.TOML, error) {
	list, err := s.listInlineHooks(text)
	if err != nil {
		return "", err
	}
	for _, h := range slices.Backward(list.ours) {
		changed := withoutHandler(text, h)
		if changed == text || !h.command.alone() {
			p.noteLeft(h, list.path)
			continue
		}
		text = changed
	}
	return text, nil
}

// withoutHandler also takes out the handler's group, if it holds no other.
func withoutHandler(text confedit.TOML, h handler) confedit.TOML {
	group := []string{"hooks", h.event, strconv.Itoa(h.group)}
	table := func(index int) []string { return slices.Concat(group, []string{"hooks", strconv.Itoa(index)}) }
	switch {
	case text.Lines(table(h.index)...) == "":
		return text.Withdraw(inlineGroup(h.written), "hooks", h.event)
	case text.Lines(table(1)...) == "":
		return text.Remove(group...)
	}
	return text.Remove(table(h.index)...)
}

func (s Setup) inspectCodex() Hooks {
	filed, inline, err := s.readCodexHooks()
	if err != nil {
		return Hooks{Fault: err}
	}
	h := inspectHooks(codex.HookNames(), filed, inline)
	config, err := readCodexConfig()
	h.Fault = err
	if config.Features.Hooks != nil && !*config.Features.Hooks {
		h.Disabled = "features.hooks is false in " + codexConfigPath()
	}
	config.checkTrust(&h, filed)
	config.checkTrust(&h, inline)
	return h
}

// checkTrust only reads the user's approval. Giving it is Codex's business.
func (c codexConfig) checkTrust(h *Hooks, list hookList) {
	resolved := filepath.Join(disk.Resolve(filepath.Dir(list.path)), filepath.Base(list.path))
	for _, found := range list.ours {
		event := strings.ToLower(regexp.MustCompile(`\B[A-Z]`).ReplaceAllString(found.event, "_$0"))
		place := fmt.Sprintf(":%s:%d:%d", event, found.group, found.index)
		state, ok := c.Hooks.State[list.path+place]
		if !ok {
			state = c.Hooks.State[resolved+place]
		}
		if state.Hash == "" || state.Enabled != nil && !*state.Enabled {
			h.Untrusted = true
		} else if !found.extended && state.Hash != codexHash(event, found.written) {
			h.Reworded = true
		}
	}
}

// codexHash is what Codex 0.177 stores on approving a handler that has only a
// type and a command. It is not documented, so a mismatch is only ever advice.
func codexHash(event, command string) string {
	const identity = `{"event_name":%q,"hooks":[{"async":false,"command":%q,"timeout":%d,"type":"command"}]}`
	timeout := 600
	if event == "session_end" || event == "interrupt" {
		timeout = 1
	}
	return fmt.Sprintf("sha256:%x", sha256.Sum256(fmt.Appendf(nil, identity, event, command, timeout)))
}
