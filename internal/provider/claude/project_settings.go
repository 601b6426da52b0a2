package claude

// ProjectSettings lists settings and servers, and the definitions that can carry hooks or allow tools.
func (Provider) ProjectSettings() []string {
	return []string{
		".mcp.json", ".claude/settings.json", ".claude/settings.local.json", ".claude/hooks",
		".claude/agents", ".claude/commands", ".claude/skills", ".claude/workflows",
	}
}
