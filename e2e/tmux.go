//go:build e2e

package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Session is the name of the tmux session that the client is attached to.
const Session = "main"

// tmuxConfig avoids a login shell, whose profile would replace the rig's PATH.
const tmuxConfig = `
set -g default-command "exec bash --norc --noprofile"
set -g default-size 160x50
set -s escape-time 0
`

// A Pane is a tmux pane.
type Pane struct {
	ID string // such as "%3"

	rig    *Rig
	server []string // tmux's flags for any server but the rig's main one
}

// startTmux starts the rig's server and, to be its client's terminal, a second
// one that the programs under test never see.
func (r *Rig) startTmux() {
	r.t.Helper()
	config := filepath.Join(r.root, "tmux.conf")
	r.WriteFile(config, tmuxConfig)
	r.Tmux("-f", config, "new-session", "-d", "-s", Session)

	r.Terminal = &Pane{rig: r, server: []string{"-f", config, "-S", filepath.Join(r.root, "terminal")}}
	r.Terminal.ID = r.Terminal.tmux("set", "-g", "status", "off", ";",
		"new-session", "-d", "-P", "-F", "#{pane_id}", "env", "-u", "TMUX", "tmux", "attach", "-t", Session)
	r.WaitFor("the tmux client to attach", func() bool { return r.Tmux("list-clients") != "" })
}

// Tmux runs a tmux command on the rig's server and returns its output.
func (r *Rig) Tmux(args ...string) string {
	r.t.Helper()
	return r.Run("tmux", args...)
}

// Pane returns the pane that a tmux target names. [Session] names the active one.
func (r *Rig) Pane(target string) *Pane {
	r.t.Helper()
	return &Pane{ID: r.Tmux("display-message", "-p", "-t", target, "#{pane_id}"), rig: r}
}

// Window opens and selects a window that runs command, or a shell if there is none.
func (r *Rig) Window(command ...string) *Pane {
	r.t.Helper()
	id := r.Tmux(append([]string{"new-window", "-t", Session + ":", "-P", "-F", "#{pane_id}", "-c", r.Repo}, command...)...)
	return &Pane{ID: id, rig: r}
}

func (p *Pane) tmux(args ...string) string {
	p.rig.t.Helper()
	return p.rig.Tmux(slices.Concat(p.server, args)...)
}

// Format expands a tmux format, such as "#{pane_title}", for the pane.
func (p *Pane) Format(format string) string {
	p.rig.t.Helper()
	return p.tmux("display-message", "-p", "-t", p.ID, format)
}

// Screen returns the text that the pane shows.
func (p *Pane) Screen() string {
	p.rig.t.Helper()
	return p.tmux("capture-pane", "-p", "-t", p.ID)
}

// Shows reports whether all the texts are on the screen at once. White space is
// ignored, so that it does not matter where a line wraps.
func (p *Pane) Shows(texts ...string) bool {
	p.rig.t.Helper()
	screen := squeeze(p.Screen())
	return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(screen, squeeze(text)) })
}

func squeeze(s string) string { return strings.Join(strings.Fields(s), "") }

// Wait waits until the pane [Pane.Shows] the texts.
func (p *Pane) Wait(texts ...string) {
	p.rig.t.Helper()
	p.rig.WaitFor(fmt.Sprintf("%q in pane %s", texts, p.ID), func() bool { return p.Shows(texts...) })
}

// WaitGone waits until the pane no longer shows text.
func (p *Pane) WaitGone(text string) {
	p.rig.t.Helper()
	p.rig.WaitFor(fmt.Sprintf("%q to leave pane %s", text, p.ID), func() bool { return !p.Shows(text) })
}

// Keys presses keys by their tmux names, such as "j", "Enter" or "C-b".
func (p *Pane) Keys(keys ...string) {
	p.rig.t.Helper()
	p.tmux(append([]string{"send-keys", "-t", p.ID, "--"}, keys...)...)
}

// Type types text literally.
func (p *Pane) Type(text string) {
	p.rig.t.Helper()
	// tmux takes a final semicolon for the end of its command.
	if rest, ok := strings.CutSuffix(text, ";"); ok {
		text = rest + `\;`
	}
	p.tmux("send-keys", "-t", p.ID, "-l", "--", text)
}

// Prompt types one line, waits for it to appear and presses Enter.
func (p *Pane) Prompt(text string) {
	p.rig.t.Helper()
	p.Type(text)
	// Only the start is looked for: an input box may draw a border between lines.
	p.Wait(fmt.Sprintf("%.20s", text))
	time.Sleep(keyPause)
	p.Keys("Enter")
}
