package view

import (
	"fmt"
	"strings"

	"muster/internal/board"
	"muster/internal/session"
)

// Segment is the board for tmux's status line: who needs the user, who works,
// and who has failed or finished unseen. It holds no agent's text.
func (t *Theme) Segment(snapshot board.Snapshot) string {
	tally := headcount(snapshot)
	counts := []struct {
		count  int
		state  session.State
		colour string
	}{
		{tally.Blocked, session.Blocked, "magenta"},
		{tally.Working, session.Working, "yellow"},
		{tally.Failed, session.Failed, "red"},
		{tally.Done, session.Done, "green"},
	}
	var parts []string
	for _, part := range counts {
		if part.count > 0 {
			mark := strings.ReplaceAll(t.Mark(part.state), "#", "##") // A single # starts a tmux format.
			parts = append(parts, fmt.Sprintf("#[fg=%s]%s %d#[default]", part.colour, mark, part.count))
		}
	}
	return strings.Join(parts, " ")
}
