package claude

import (
	"strings"

	"muster/internal/lenient"
	"muster/internal/session"
	"muster/internal/text"
)

// readPrompt tells a person's prompt from the ones that Claude sends itself when background work ends.
func readPrompt(prompt string, e *session.Event, n *news) {
	if !strings.HasPrefix(strings.TrimSpace(prompt), "<task-notification>") {
		e.Kind = session.Prompted
		e.Text = text.Line(prompt)
		return
	}
	e.Kind = notified
	e.Text = ""
	// What follows the head is an agent's own text, and may quote anything.
	head, _, _ := strings.Cut(prompt, "<summary>")
	if strings.HasSuffix(tagged(prompt, "summary"), "is waiting on its own background work") {
		n.Waiting = lenient.ID(tagged(head, "task-id"))
		return
	}
	endings := map[string]session.State{"completed": session.Done, "failed": session.Failed, "killed": session.Stopped, "stopped": session.Stopped}
	if state, ended := endings[tagged(head, "status")]; ended {
		n.Ended = &background{ID: lenient.ID(tagged(head, "task-id")), State: state}
	}
}

func tagged(text, tag string) string {
	_, rest, _ := strings.Cut(text, "<"+tag+">")
	value, _, _ := strings.Cut(rest, "</"+tag+">")
	return value
}
