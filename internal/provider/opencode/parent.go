package opencode

// ParentVariables implements provider.Exporter.
func (Provider) ParentVariables() []string {
	return []string{"OPENCODE", "OPENCODE_PID", "OPENCODE_SESSION_ID"}
}
