package provider

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
	"strings"

	"muster/internal/confedit"
	"muster/internal/session"
)

// Plugin is a JavaScript file of muster's that an agent loads. It does the work of an Installer.
type Plugin struct {
	Path  string
	Agent session.Provider
	// Source opens with "// Written by `muster install AGENT`", and has the line "const muster = MUSTER_BINARY".
	Source string
}

// Install writes the file, or brings it up to date.
func (p Plugin) Install(plan *InstallPlan) error {
	return plan.EditFile(p.Path, func(content []byte) ([]byte, error) {
		if p.isUsers(content) {
			return nil, errors.New("muster did not write this file")
		}
		binary, ok := pluginBinary(content)
		if !ok || !plan.Muster.IsSelf(PlainMention(binary)) {
			binary = string(plan.Muster)
		}
		return p.content(binary), nil
	})
}

// Uninstall removes the file, if muster wrote it.
func (p Plugin) Uninstall(plan *InstallPlan) error {
	return plan.EditFile(p.Path, func(content []byte) ([]byte, error) {
		if p.isUsers(content) {
			return content, nil
		}
		return nil, nil
	})
}

// Inspect adds how the file stands to a status.
func (p Plugin) Inspect(status *HookStatus) {
	content, _ := confedit.Read(p.Path) // One that cannot be read counts as missing.
	binary, ok := pluginBinary(content)
	if !ok {
		status.Missing = append(status.Missing, p.Path)
		return
	}
	status.Binaries = append(status.Binaries, binary)
	if !bytes.Equal(content, p.content(binary)) {
		status.Outdated = p.Path + " is not this version's"
	}
}

func (p Plugin) content(binary string) []byte {
	return []byte(strings.Replace(p.Source, "MUSTER_BINARY", Quote(binary), 1))
}

// isUsers reports whether there is a file that muster did not write. An editor may have added a byte order mark.
func (p Plugin) isUsers(content []byte) bool {
	mark := "// Written by `muster install " + string(p.Agent) + "`"
	return content != nil && !bytes.HasPrefix(bytes.TrimLeft(content, "\ufeff \t\r\n"), []byte(mark))
}

// pluginBinary returns the program that an installed plugin runs.
func pluginBinary(content []byte) (string, bool) {
	match := regexp.MustCompile(`(?m)^const muster = (".*")\r?$`).FindSubmatch(content)
	if match == nil {
		return "", false
	}
	var binary string
	err := json.Unmarshal(match[1], &binary)
	return binary, err == nil
}
