package pi

import (
	"muster/internal/provider"
	"muster/internal/session"
)

// PromptArgs implements provider.Terminal.
func (Provider) PromptArgs(prompt string) []string {
	return []string{"--", provider.AsText(prompt, "/@", " ")}
}

// ComeBack implements provider.Terminal.
func (p Provider) ComeBack(r *session.Record) (args []string, dir string) {
	return append(p.ResumeArgs(r.Thread, r.Access), limitingFlags().In(r.Limits)...), r.Dir
}

func limitingFlags() provider.Flags {
	return provider.Flags{"--tools": 1, "--no-tools": 0, "--no-builtin-tools": 0, "--exclude-tools": 1, "--extension": 1, "-e": 1}
}
