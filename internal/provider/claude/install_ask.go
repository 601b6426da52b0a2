package claude

import (
	"fmt"

	"muster/internal/confedit"
	"muster/internal/config"
	"muster/internal/provider"
)

// askTimeout, in seconds, is a day. After it the dialog stays, for the pane to answer.
const askTimeout = 24 * 60 * 60

// askHook waits for a dashboard's answer. Only what it prints decides: the shell hides a crash and its exit code.
func askHook() ownHook {
	after := fmt.Sprintf(" %s %s 2>/dev/null || %s || true", provider.AskCommand, Name, drain)
	return ownHook{event: "PermissionRequest", after: after, timeout: askTimeout}
}

func noteAskHook(plan *provider.InstallPlan, settings string) {
	if !hasAskHook(settings) && config.Answers() {
		plan.NoteAnswers(config.Path())
	}
}

func hasAskHook(settings string) bool {
	doc, err := confedit.ReadDocument(settings, false)
	return err == nil && len(askHook().find(doc)) > 0
}

func inspectAskHook(doc *confedit.Document, status *provider.HookStatus) {
	handlers := askHook().find(doc)
	for _, handler := range handlers {
		program, _ := askHook().program(handler)
		status.Binaries = append(status.Binaries, program.Path)
	}
	switch {
	case !config.Answers():
	case len(handlers) == 0:
		const problem = "its prompts cannot be answered from the dashboard: the install predates that"
		status.Findings = append(status.Findings, provider.Advice.WithFix(problem, "muster install claude"))
	default:
		status.Findings = append(status.Findings, provider.AnswersWork())
	}
}
