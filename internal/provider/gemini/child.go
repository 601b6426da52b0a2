package gemini

import (
	"context"
	"time"

	"muster/internal/provider"
	"muster/internal/session"
)

// ResumeArgs implements Spec.ResumeArgs.
func (Provider) ResumeArgs(thread string, _ session.Access) []string {
	return []string{"--resume", thread}
}

// Lacks implements Spec.Lacks.
func (Provider) Lacks(access session.Access) []string { return provider.LacksShell(access) }

// ChildCommand implements provider.Child.
func (p Provider) ChildCommand(ctx context.Context, l provider.ChildTask) (provider.Command, error) {
	spending := childSpending{home: p.Home().Dir(), since: time.Now()}
	command := provider.Command{
		// A new worktree is not trusted yet. The flag lets the child run there, but not the project's hooks.
		Args:       []string{"-o", "stream-json", "--skip-trust"},
		Prompt:     provider.PlainPrompt,
		Supplement: spending.supplement,
	}
	if l.Model != "" {
		command.Args = append(command.Args, "-m", l.Model)
	}
	if l.Resume != "" {
		command.Args = append(command.Args, p.ResumeArgs(l.Resume, l.Access)...)
	}
	if l.Access == session.Full {
		command.Args = append(command.Args, "--approval-mode", "yolo")
		return command, nil
	}
	// No approval mode is a limit, since the model can leave it by way of plan mode.
	policy, err := savePolicy(ctx, l)
	if err != nil {
		return provider.Command{}, l.Unenforceable(err)
	}
	command.Args = append(command.Args,
		"--approval-mode", "default", "--admin-policy", policy, "--allowed-mcp-server-names", provider.ServerName)
	// A container would not have the policy's file, and Gemini passes over one that is missing.
	command.Env = []string{"GEMINI_SANDBOX=false"}
	return command, nil
}
