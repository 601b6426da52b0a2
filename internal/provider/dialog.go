package provider

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"muster/internal/disk"
)

// Dialogs tells from a pane's text that an agent waits at a dialog of its own, for which it fires no hook.
// Its texts are regular expressions.
type Dialogs struct {
	// Cursor matches the line of a dialog's selected choice, and Input a line of the box for prompts, which a dialog replaces.
	Cursor, Input string
	// Kinds are tried in order, on the lines around the cursor.
	Kinds []Dialog
}

// Dialog is one kind of dialog: what it shows, and what its row is to say.
type Dialog struct{ Shows, Asks string }

// Read returns what the dialog at the foot of a screen asks, or "". prompts means that the box for prompts is there instead.
// Nothing of the screen comes into the result.
func (d *Dialogs) Read(screen string) (asks string, prompts bool) {
	const mostBelow, mostAbove = 12, 8
	isBlank := func(line string) bool { return strings.Trim(line, " │") == "" }
	lines := slices.DeleteFunc(strings.Split(screen, "\n"), isBlank)
	cursor, input := regexp.MustCompile(d.Cursor), regexp.MustCompile(d.Input)
	for i := len(lines) - 1; i >= max(len(lines)-mostBelow, 0); i-- {
		switch {
		case cursor.MatchString(lines[i]):
			return d.kindOf(strings.Join(lines[max(i-mostAbove, 0):], "\n")), false
		case input.MatchString(lines[i]):
			return "", true
		}
	}
	return "", false
}

func (d *Dialogs) kindOf(dialog string) string {
	for _, kind := range d.Kinds {
		if regexp.MustCompile(kind.Shows).MatchString(dialog) {
			return kind.Asks
		}
	}
	return ""
}

// Sighting is what a pane's text said.
type Sighting struct {
	// Asks and Prompts are as Dialogs.Read returns them.
	Asks    string `json:"asks,omitempty"`
	Prompts bool   `json:"prompts,omitempty"`
	// After is the time of the session's latest event then.
	After time.Time `json:"after,omitzero"`
	// QuietAt is set if the pane had stopped drawing, so that all this holds until it draws again.
	QuietAt time.Time `json:"quiet_at,omitzero"`
}

// MayHaveDrawn reports whether the session's pane may have changed since a time. After its first call it costs one stat.
func (s BoundSession) MayHaveDrawn(survey Survey, since time.Time) bool {
	// Linux brings a terminal's time up to date only every eight seconds.
	const grain = 9 * time.Second
	if s.Binding.Terminal == "" {
		s.Binding.Terminal = s.pane(survey).Terminal
	}
	device := disk.Stat(s.Binding.Terminal)
	return device.Exists() && device.Time().Add(grain).After(since)
}

// NoticeDialog brings the binding's Sighting up to date. It asks tmux only if the pane may have changed.
func (s BoundSession) NoticeDialog(survey Survey, dialogs *Dialogs, now time.Time) {
	last := s.Binding.Sighting
	if s.Binding.Pane.ID == "" || last.After.Equal(s.UpdatedAt) && !s.MayHaveDrawn(survey, last.QuietAt) {
		return
	}
	seen := Sighting{After: s.UpdatedAt}
	if !s.MayHaveDrawn(survey, now) {
		seen.QuietAt = now
	}
	screen, _ := survey.Capture(s.Binding.Pane)
	seen.Asks, seen.Prompts = dialogs.Read(screen)
	s.Binding.Sighting = seen
}

// Dialog returns what the session's own dialog asks, unless the session has been heard from since that was seen.
func (s BoundSession) Dialog() string {
	if !s.Binding.Sighting.After.Equal(s.UpdatedAt) {
		return ""
	}
	return s.Binding.Sighting.Asks
}
