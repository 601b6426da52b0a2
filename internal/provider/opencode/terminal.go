package opencode

import (
	"muster/internal/provider"
	"muster/internal/session"
)

// PromptArgs implements provider.Terminal.
func (Provider) PromptArgs(prompt string) []string {
	return []string{"--prompt=" + provider.AsText(prompt, "/", " ")}
}

// ComeBack implements provider.Terminal. A thread goes on with the agent of its last prompt.
func (p Provider) ComeBack(r *session.Record) (args []string, dir string) {
	return p.ResumeArgs(r.Thread, r.Access), r.Dir
}
