package opencode

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"muster/internal/confedit"
	"muster/internal/config"
	"muster/internal/provider"
)

// Each plugin file is the shared parts, and then the entry point for one line of opencode.
var (
	//go:embed plugin/forward.js
	pluginShared string
	//go:embed plugin/wake.js
	pluginWake string
	//go:embed plugin/answer.js
	pluginAnswer string
	//go:embed plugin/v1.js
	pluginEntryV1 string
	//go:embed plugin/v2.js
	pluginEntryV2 string
)

// pluginMark opens each file that muster has written.
const pluginMark = "// Written by `muster install opencode`"

// pluginFile is the plugin for one line of opencode. Both lines load the pair without complaint.
type pluginFile struct{ path, entry string }

func (p Provider) pluginFiles() []pluginFile {
	return []pluginFile{
		{path: filepath.Join(p.Home().Dir(), "plugins", "muster.js"), entry: pluginEntryV1},
		{path: filepath.Join(p.pluginFolderV2(), "tui.js"), entry: pluginEntryV2},
	}
}

func (p Provider) pluginFolderV2() string {
	return filepath.Join(p.Home().Dir(), "plugins", "muster-tui")
}

func (f pluginFile) content(binary string) []byte {
	quoted, _ := json.Marshal(binary) // A string always encodes.
	return []byte(strings.Replace(pluginShared, "MUSTER_BINARY", string(quoted), 1) + pluginWake + pluginAnswer + f.entry)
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

// isUsersPlugin reports whether there is a file that muster did not write.
func isUsersPlugin(content []byte) bool {
	return content != nil && !bytes.HasPrefix(content, []byte(pluginMark))
}

// InstallHooks implements provider.Installer.
func (p Provider) InstallHooks(plan *provider.InstallPlan) error {
	for _, file := range p.pluginFiles() {
		err := plan.EditFile(file.path, func(content []byte) ([]byte, error) {
			if isUsersPlugin(content) {
				return nil, errors.New("muster did not write this file")
			}
			binary, ok := pluginBinary(content)
			if !ok || !plan.Muster.IsSelf(provider.PlainMention(binary)) {
				binary = string(plan.Muster)
			}
			return file.content(binary), nil
		})
		if err != nil {
			return err
		}
	}
	if len(plan.Edits) > 0 {
		plan.Note("restart opencode to load the plugin")
		if config.Answers() {
			plan.NoteAnswers(config.Path())
		}
	}
	return nil
}

// UninstallHooks implements provider.Installer.
func (p Provider) UninstallHooks(plan *provider.InstallPlan) error {
	for _, file := range p.pluginFiles() {
		err := plan.EditFile(file.path, func(content []byte) ([]byte, error) {
			if isUsersPlugin(content) {
				return content, nil
			}
			return nil, nil
		})
		if err != nil {
			return err
		}
	}
	if len(plan.Edits) > 0 {
		plan.Then = func() ([]string, error) {
			_ = os.Remove(p.pluginFolderV2()) // It stays if it holds anything else.
			return nil, nil
		}
	}
	return nil
}

// InspectHooks implements provider.Installer.
func (p Provider) InspectHooks(provider.Binary) provider.HookStatus {
	var status provider.HookStatus
	for _, file := range p.pluginFiles() {
		content, _ := confedit.Read(file.path) // One that cannot be read counts as missing.
		binary, ok := pluginBinary(content)
		if !ok {
			status.Missing = append(status.Missing, file.path)
			continue
		}
		status.Binaries = append(status.Binaries, binary)
		if !bytes.Equal(content, file.content(binary)) {
			status.Outdated = file.path + " is not this version's"
		}
	}
	if len(status.Missing) == 0 && status.Outdated == "" && config.Answers() {
		status.Findings = append(status.Findings, provider.AnswersWork())
	}
	return status
}
