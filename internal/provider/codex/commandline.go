package codex

import "slices"

// headlessCommand returns the subcommand for which a Codex process is no terminal program, or "".
// A profile or a folder may have the name of one.
func headlessCommand(args []string) string {
	headless := []string{"app-server", "exec", "e", "review", "queue", "mcp-server", "sandbox"}
	takesValue := []string{"-c", "--config", "-p", "--profile", "-m", "--model", "-C", "--cd", "--add-dir"}
	for i, word := range args {
		isValue := i > 0 && slices.Contains(takesValue, args[i-1])
		if !isValue && slices.Contains(headless, word) {
			return word
		}
	}
	return ""
}
