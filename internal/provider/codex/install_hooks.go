package codex

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"muster/internal/confedit"
	"muster/internal/provider"
	"muster/internal/provider/commandhook"
)

const hookLines confedit.MarkedLines = "# added by muster install codex (hooks)"

// listTOMLHooks reads the hooks of config.toml, which have the shape of those in hooks.json.
func listTOMLHooks(muster provider.Binary, text confedit.TOML) (commandhook.List, error) {
	type hooksTable struct {
		Hooks map[string]any `toml:"hooks" json:"hooks"`
	}
	table, err := confedit.ParseTOML[hooksTable](string(text))
	if err != nil {
		return commandhook.List{}, err
	}
	asJSON, err := json.Marshal(table)
	if err != nil {
		return commandhook.List{}, err
	}
	doc, err := confedit.ParseDocument(asJSON, false)
	if err != nil {
		return commandhook.List{}, err
	}
	file := hookFile(muster)
	file.Path = userConfigPath()
	return file.List(doc), nil
}

// addTOMLHooks does to config.toml what commandhook.File.Add does to hooks.json.
func addTOMLHooks(muster provider.Binary, text confedit.TOML, moved []commandhook.Handler) (confedit.TOML, error) {
	list, err := listTOMLHooks(muster, text)
	if err != nil {
		return "", err
	}
	for _, handler := range list.Ours {
		if handler.Renewed != handler.Command {
			place := append(handlerPlace(handler, handler.Index), "command")
			text = text.SetString(handler.Renewed, place...)
		}
	}
	command := hookFile(muster).NewCommand(slices.Concat(list.Ours, moved))
	for _, event := range list.Lacks(hookNames()) {
		text = withHandler(text, event, command)
	}
	if _, err := listTOMLHooks(muster, text); err != nil {
		return "", fmt.Errorf("no hook can be added unless hooks is written as a [hooks] table: %w", err)
	}
	return text, nil
}

// removeTOMLHooks does to config.toml what commandhook.File.Remove does to hooks.json.
func removeTOMLHooks(plan *provider.InstallPlan, text confedit.TOML) (confedit.TOML, error) {
	list, err := listTOMLHooks(plan.Muster, text)
	if err != nil {
		return "", err
	}
	for _, handler := range slices.Backward(list.Ours) {
		changed := withoutHandler(text, handler)
		if changed == text || !handler.OnlyRunsHook {
			list.NoteLeft(plan, handler)
			continue
		}
		text = changed
	}
	return text, nil
}

// withHandler gives an event a last group, with one handler.
func withHandler(text confedit.TOML, event, command string) confedit.TOML {
	if text.Has("hooks", event) {
		return text.Append(inlineGroup(command), "hooks", event)
	}
	lines := []string{
		"[[hooks." + event + "]]",
		"[[hooks." + event + ".hooks]]",
		`type = "command"`,
		"command = " + confedit.Quote(command),
	}
	return confedit.TOML(hookLines.Insert(string(text), confedit.AtEnd, lines...))
}

// withoutHandler also takes out the handler's group, if it holds no other.
func withoutHandler(text confedit.TOML, handler commandhook.Handler) confedit.TOML {
	place := handlerPlace(handler, handler.Index)
	if !text.Has(place...) {
		return text.Withdraw(inlineGroup(handler.Command), "hooks", handler.Event)
	}
	groupHasSeveral := text.Has(handlerPlace(handler, 1)...)
	if groupHasSeveral {
		return text.Remove(place...)
	}
	return text.Remove(groupPlace(handler)...)
}

// inlineGroup is a group for an event that is written as an array, to which no table can be added.
func inlineGroup(command string) string {
	return `{ hooks = [{ type = "command", command = ` + confedit.Quote(command) + ` }] }`
}

func groupPlace(handler commandhook.Handler) []string {
	return []string{"hooks", handler.Event, strconv.Itoa(handler.Group)}
}

// handlerPlace is the place of the table with an index in a handler's group.
func handlerPlace(handler commandhook.Handler, index int) []string {
	return append(groupPlace(handler), "hooks", strconv.Itoa(index))
}
