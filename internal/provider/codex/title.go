package codex

import "strings"

// title is a pane's title as Codex writes it.
type title string

// namesID reports whether the title holds a thread's id, which Codex cuts short.
func (t title) namesID(thread string) bool {
	const kept = 29
	return thread != "" && strings.Contains(string(t), thread[:min(len(thread), kept)])
}

// names reports whether the title holds a thread's name, whole or cut short.
func (t title) names(name string) bool {
	for part := range strings.SplitSeq(string(t), " | ") {
		part = strings.TrimSpace(strings.TrimFunc(part, spinner))
		if head, cut := strings.CutSuffix(part, "..."); name != "" && (part == name || cut && head != "" && strings.HasPrefix(name, head)) {
			return true
		}
	}
	return false
}

// busy reports whether the title shows work going on with no prompt open.
func (t title) busy() bool {
	return !t.asks() && strings.ContainsFunc(string(t), spinner)
}

// asks reports whether the title shows that a prompt is open.
func (t title) asks() bool { return strings.Contains(string(t), "Action Required") }

func spinner(r rune) bool { return r >= '⠀' && r <= '⣿' }
