//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"time"
)

const (
	// patience bounds every wait and command. An agent can take 30 s to start
	// on a busy machine.
	patience = 90 * time.Second
	// pollInterval leaves the processor to the agents: most checks run tmux.
	pollInterval = 100 * time.Millisecond
	// keyPause separates a key from what came before it. A TUI takes an Enter
	// that follows text too closely for part of a paste.
	keyPause = 500 * time.Millisecond
)

// WaitFor waits until done reports true. what completes "waiting for ...".
func (r *Rig) WaitFor(what string, done func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(pollInterval) {
		if time.Now().After(deadline) {
			r.Fatalf("timed out waiting for %s", what)
		}
	}
}

// Fatalf fails the test, showing the screen of every pane.
func (r *Rig) Fatalf(format string, args ...any) {
	r.t.Helper()
	r.t.Fatalf("%s\n%s", fmt.Sprintf(format, args...), r.screens())
}

func (r *Rig) screens() string {
	panes, err := r.Try("tmux", "list-panes", "-a", "-F", "#{pane_id} #{pane_current_command} (#{pane_title})")
	if err != nil {
		return err.Error()
	}
	var b strings.Builder
	for pane := range strings.SplitSeq(panes, "\n") {
		id, _, _ := strings.Cut(pane, " ")
		screen, err := r.Try("tmux", "capture-pane", "-p", "-t", id)
		if err != nil {
			screen = err.Error()
		}
		fmt.Fprintf(&b, "──── %s\n%s\n", pane, screen)
	}
	return b.String()
}
