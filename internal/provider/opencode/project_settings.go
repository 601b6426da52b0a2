package opencode

// ProjectSettings lists settings, code and definitions, but not the package files that opencode itself writes beside them.
func (Provider) ProjectSettings() []string {
	return []string{
		"opencode.json", "opencode.jsonc", ".opencode/tui.json", ".opencode/tui.jsonc",
		".opencode/plugin", ".opencode/plugins", ".opencode/tool", ".opencode/tools",
		".opencode/agent", ".opencode/agents", ".opencode/mode", ".opencode/modes",
		".opencode/command", ".opencode/commands", ".opencode/skill", ".opencode/skills",
	}
}
