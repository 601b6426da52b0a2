package codex

// ProjectSettings lists the folder of a project's configuration, hooks and rules, and its skills and plugins.
func (Provider) ProjectSettings() []string {
	return []string{
		".codex", ".agents/skills", ".agents/plugins",
	}
}
