package codex

// ParentVariables implements provider.Exporter.
func (Provider) ParentVariables() []string {
	return []string{"CODEX_THREAD_ID", "CODEX_SESSION_ID", "CODEX_TOOL_CALL_ID", "CODEX_CI", "CODEX_SANDBOX_NETWORK_DISABLED"}
}
