package gemini

import (
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/proc"
)

// Recognizes implements Spec.Recognizes. Gemini CLI is a script, so its processes go by their runtime's name.
func (Provider) Recognizes(process proc.Info) bool {
	runtimes := []string{"node", "MainThread", "bun"}
	isRuntime := slices.ContainsFunc(runtimes, func(name string) bool { return strings.HasPrefix(process.Name, name) })
	return isRuntime && runsGemini(proc.Args(process.PID))
}

// runsGemini reports whether a runtime's script, which is its first argument that is no flag, is Gemini CLI.
func runsGemini(args []string) bool {
	for i, arg := range args {
		if i > 0 && !strings.HasPrefix(arg, "-") {
			return filepath.Base(arg) == string(Name) || strings.Contains(arg, "/@google/gemini-cli/")
		}
	}
	return false
}
