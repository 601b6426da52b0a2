package codex

import (
	"slices"

	"muster/internal/provider"
	"muster/internal/session"
)

// PromptArgs implements provider.Terminal.
func (Provider) PromptArgs(prompt string) []string {
	return []string{"--", provider.AsText(prompt, "!", " ")}
}

// ComeBack implements provider.Terminal. It names the sandbox and the approvals of the last turn.
func (Provider) ComeBack(r *session.Record) (args []string, dir string) {
	args = []string{"resume", r.Thread}
	latest := latestTurnContext(r.Transcript())
	if sandbox := sandboxes()[latest.Access()]; sandbox != "" {
		args = append(args, "-s", sandbox)
	}
	if policy := latest.Payload.Approvals.Value(); slices.Contains([]string{"untrusted", "on-request", "never"}, policy) {
		args = append(args, "-a", policy)
	}
	return args, r.Dir
}
