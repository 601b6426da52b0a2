package codex

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"muster/internal/proc"
	"muster/internal/session"
	"muster/internal/text"
)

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

// holdsID reports whether the title holds the id of any thread, or the start of one.
func (t title) holdsID() bool { return threadID().MatchString(string(t)) }

var threadID = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-`) })

// unprompted implements Spec.Unprompted.
func unprompted(process proc.Info, paneTitle string) (session.State, string) {
	args := proc.Args(process.PID)
	errands := []string{"login", "logout", "mcp", "apply", "cloud", "completion", "debug", "features", "help", "--help", "--version"}
	if headlessCommand(args) != "" || len(args) > 1 && slices.Contains(errands, args[1]) {
		return "", ""
	}
	shown := title(paneTitle)
	// muster's own setting gives NAME | FOLDER | ID, where a new thread's name is its id.
	var name string
	if parts := strings.Split(paneTitle, " | "); len(parts) >= 3 && shown.holdsID() && !title(parts[len(parts)-3]).holdsID() {
		name = text.Line(strings.TrimFunc(parts[len(parts)-3], spinner))
	}
	if shown.busy() && shown.holdsID() {
		return session.Working, name
	}
	return session.Idle, name
}
