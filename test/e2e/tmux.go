//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Session is the name of the tmux session that the client is attached to.
const Session = "work"

// keyPause separates a key from what came before it. A TUI takes an Enter
// that follows text too closely for part of a paste.
const keyPause = 500 * time.Millisecond

// A Pane is a tmux pane, read and typed into as an agent's TUI needs.
type Pane struct {
	ID  string // such as "%3"
	rig *Rig
}

// startTmux starts the stage's server where a plain "tmux" finds it, and attaches a client.
func (r *Rig) startTmux() {
	r.T.Helper()
	r.Socket = fmt.Sprintf("%s/tmux-%d/default", r.Root, os.Getuid())
	r.Check(os.Mkdir(filepath.Dir(r.Socket), 0o700))
	// The profile of a login shell would replace the rig's PATH.
	r.Tmux("set-option", "-g", "default-command", "exec bash --norc --noprofile")
	r.Tmux("set-option", "-s", "escape-time", "0")
	r.Terminal = r.Attach(Session)
}

// Pane returns the pane that a tmux target names. [Session] names the active one.
func (r *Rig) Pane(target string) *Pane {
	r.T.Helper()
	return &Pane{ID: r.Format(target, "#{pane_id}"), rig: r}
}

// Window opens and selects a window that runs command, or a shell if there is none.
func (r *Rig) Window(command ...string) *Pane {
	r.T.Helper()
	id := r.Tmux(append([]string{"new-window", "-t", Session + ":", "-P", "-F", "#{pane_id}", "-c", r.Repo}, command...)...)
	return &Pane{ID: id, rig: r}
}

// Format expands a tmux format, such as "#{pane_title}", for the pane.
func (p *Pane) Format(format string) string {
	p.rig.T.Helper()
	return p.rig.Format(p.ID, format)
}

// Screen returns the text that the pane shows.
func (p *Pane) Screen() string {
	p.rig.T.Helper()
	return p.rig.Capture(p.ID)
}

// Shows reports whether all the texts are on the screen at once. White space is
// ignored, so that it does not matter where a line wraps.
func (p *Pane) Shows(texts ...string) bool {
	p.rig.T.Helper()
	screen := squeeze(p.Screen())
	return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(screen, squeeze(text)) })
}

func squeeze(s string) string { return strings.Join(strings.Fields(s), "") }

// Wait waits until the pane [Pane.Shows] the texts.
func (p *Pane) Wait(texts ...string) {
	p.rig.T.Helper()
	p.rig.Until(fmt.Sprintf("pane %s shows %q", p.ID, texts), func() bool { return p.Shows(texts...) })
}

// WaitGone waits until the pane no longer shows text.
func (p *Pane) WaitGone(text string) {
	p.rig.T.Helper()
	p.rig.Until(fmt.Sprintf("%q leaves pane %s", text, p.ID), func() bool { return !p.Shows(text) })
}

// Keys presses keys by their tmux names, such as "j", "Enter" or "C-b".
func (p *Pane) Keys(keys ...string) {
	p.rig.T.Helper()
	p.rig.Tmux(append([]string{"send-keys", "-t", p.ID, "--"}, keys...)...)
}

// Type types text literally.
func (p *Pane) Type(text string) {
	p.rig.T.Helper()
	// tmux takes a final semicolon for the end of its command.
	if rest, ok := strings.CutSuffix(text, ";"); ok {
		text = rest + `\;`
	}
	p.rig.Tmux("send-keys", "-t", p.ID, "-l", "--", text)
}

// Prompt types one line, waits for it to appear and presses Enter.
func (p *Pane) Prompt(text string) {
	p.rig.T.Helper()
	p.Type(text)
	// Only the start is looked for: an input box may draw a border between lines.
	p.Wait(fmt.Sprintf("%.20s", text))
	time.Sleep(keyPause)
	p.Keys("Enter")
}

// Choose presses keys in a dialog, which ignores those that come at once.
func (p *Pane) Choose(keys ...string) {
	for _, key := range keys {
		time.Sleep(keyPause)
		p.Keys(key)
	}
}
