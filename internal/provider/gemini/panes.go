package gemini

import (
	"slices"
	"strings"
	"time"

	"muster/internal/board"
	"muster/internal/provider"
)

const (
	// titleLag is how long after a hook a title may still be the old one.
	titleLag = 700 * time.Millisecond
	// quietLook is the time between looks at the title of a turn that goes as its hooks say.
	quietLook = 2500 * time.Millisecond
)

// titleState returns what a pane's title says: Working, Blocked or Idle, or "" if it is not Gemini CLI's.
func titleState(title string) board.State {
	switch {
	case strings.HasPrefix(title, "✦ "), strings.HasPrefix(title, "⏲ "):
		return board.Working
	case strings.HasPrefix(title, "✋ "):
		return board.Blocked
	case strings.HasPrefix(title, "◇ "):
		return board.Idle
	}
	return ""
}

// titleReader corrects sessions by their panes' titles, which alone tell of an approval, and of dialogs that fire no hook.
type titleReader struct {
	looks map[string]titleLook
}

// titleLook is what a title said at a time, when the session's latest event was at lastEvent.
type titleLook struct {
	state         board.State
	at, lastEvent time.Time
}

// NewPaneFinder implements provider.PaneSeeker.
func (Provider) NewPaneFinder() provider.PaneFinder { return &titleReader{} }

func (t *titleReader) FindPanes(sessions []provider.BoundSession, survey provider.Survey, check bool) {
	now := time.Now().UTC()
	known := t.looks
	t.looks = make(map[string]titleLook, len(sessions))
	for _, s := range sessions {
		if s.Binding.Pane.ID == "" || s.Nested {
			continue
		}
		look := known[s.ID]
		if !look.lastEvent.Equal(s.UpdatedAt) {
			look = titleLook{lastEvent: s.UpdatedAt}
		}
		if check && look.due(s, now) {
			look.state = titleState(s.PaneTitle(survey))
			look.at = now
		}
		t.looks[s.ID] = look
		look.correct(s)
	}
}

// due spares tmux: a session at rest costs one look.
func (l titleLook) due(s provider.BoundSession, now time.Time) bool {
	switch {
	case s.Turn == board.Idle || now.Sub(s.UpdatedAt).Abs() <= titleLag:
		return false
	case s.Turn != board.Working:
		return l.at.IsZero() || l.state == board.Working
	case len(s.Requests) > 0 || l.state == board.Blocked || l.state == board.Idle:
		return true
	}
	return now.Sub(l.at).Abs() >= quietLook
}

func (l titleLook) correct(s provider.BoundSession) {
	unanswered := func(q board.Request) bool { return !q.At.Before(s.Binding.AnsweredBy) }
	switch {
	case s.Turn == board.Done && l.state == board.Working:
		// One of the user's own hooks has refused the turn's end, or has yet to decide.
		s.Record = s.Clone()
		s.Turn = board.Working
		s.Preview = ""
	case s.Turn != board.Working:
	case l.state == board.Idle:
		s.Record = endedUnheard(s.Record, board.Idle, "", s.UpdatedAt)
	case l.state == board.Working && len(s.Requests) > 0:
		s.Binding.AnsweredBy = s.Requests[len(s.Requests)-1].At.Add(time.Nanosecond)
	case l.state == board.Blocked && !slices.ContainsFunc(s.Requests, unanswered):
		at := board.Latest(s.UpdatedAt, s.Binding.AnsweredBy)
		s.Record = s.Clone()
		s.Requests = append(s.Requests, board.Request{State: board.Blocked, Text: "Action required in its pane", At: at})
	}
}
