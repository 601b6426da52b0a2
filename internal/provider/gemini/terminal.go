package gemini

import (
	"slices"

	"muster/internal/provider"
	"muster/internal/session"
)

// PromptArgs implements provider.Terminal.
func (Provider) PromptArgs(prompt string) []string {
	return []string{"--prompt-interactive=" + provider.PlainPrompt(prompt)}
}

// ComeBack implements provider.Terminal. No hook tells the approval mode, so it takes the one that asks, unless it began in plan.
func (p Provider) ComeBack(r *session.Record) (args []string, dir string) {
	mode := "default"
	if slices.Contains(r.Limits, "plan") || slices.Contains(r.Limits, "--approval-mode=plan") {
		mode = "plan"
	}
	limits := limitingFlags()
	delete(limits, "--approval-mode")
	return slices.Concat(p.ResumeArgs(r.Thread, r.Access), []string{"--approval-mode", mode}, limits.In(r.Limits)), r.Dir
}

func limitingFlags() provider.Flags {
	return provider.Flags{
		"--approval-mode": 1, "--sandbox": 0, "-s": 0, "--policy": provider.ManyValues, "--allowed-mcp-server-names": provider.ManyValues,
	}
}
