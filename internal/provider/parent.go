package provider

// Exporter is a provider that describes its session in the environment of what it runs.
type Exporter interface {
	// ParentVariables names those variables.
	ParentVariables() []string
}

// ParentVariables describe the agent or pane that a process was started from, and would mislead a child.
func (s Set) ParentVariables() []string {
	names := []string{"TMUX", "TMUX_PANE"}
	for _, p := range s {
		if exporter, ok := p.(Exporter); ok {
			names = append(names, exporter.ParentVariables()...)
		}
	}
	return names
}
