package view

import (
	"slices"
	"strings"
	"time"

	"muster/internal/board"
	"muster/internal/session"
	"muster/internal/text"
)

// quietAfter is when silence is worth a word. It is no fault: compaction takes as long.
const quietAfter = 3 * time.Minute

// said returns what a session or an agent is doing or last said, made harmless.
func (r Row) said() string {
	switch {
	case r.Agent != nil:
		return harmless(r.Agent.Preview)
	case r.Group != nil, r.Session == nil:
		return ""
	case r.died():
		return strings.TrimSuffix(harmless(r.Session.Note+": "+r.Session.Preview), ":")
	case r.Session.Returned && r.Session.Preview != "":
		return "finished: " + harmless(r.Session.Preview)
	}
	return harmless(r.Session.Preview)
}

func (r Row) keeps() keep {
	switch state := r.State(); {
	case state.NeedsUser():
		return keepBothEnds
	case state == session.Done && !strings.HasPrefix(r.said(), `{"`):
		// The end of a result in JSON says nothing.
		return keepEnd
	}
	return keepStart
}

// silence returns how long a working row has given no sign of life, once that is worth a word.
func (r Row) silence(now time.Time) time.Duration {
	if r.State() != session.Working || r.Card.Stale {
		return 0
	}
	var last time.Time
	// A pause explains the silence until its end.
	switch {
	case r.Agent != nil:
		last = session.Latest(r.Agent.UpdatedAt, r.Agent.Pause.Until)
	case r.Group == nil && !hasLiveChildren(r.Session):
		last = session.Latest(r.Session.LastSignOfLife(), r.Session.Pause.Until)
	}
	if last.IsZero() || now.Sub(last) < quietAfter {
		return 0
	}
	return now.Sub(last)
}

func hasLiveChildren(s *board.Session) bool {
	return board.Count(s.Subagents).Live() > 0 || slices.ContainsFunc(s.Groups, func(g *board.Group) bool { return g.State.Live() })
}

// preview says in one line of width cells what the row's subject is doing or last said.
func (p painter) preview(r Row, width int) line {
	switch {
	case r.Kind == CountRow:
		return nil
	case r.Agent == nil && r.Group != nil:
		return p.groupPreview(r, width)
	case r.State() == session.Exited && r.said() == "" && !r.Session.Past:
		return line{{"exited", p.dim}}
	}
	return p.previewLine(r, width, 1, 0)
}

// previewLine returns one of the lines of a preview that is wrapped over at most so many.
func (p painter) previewLine(r Row, width, most, index int) line {
	ink := p.dim
	switch {
	case urgent(r.State()):
		ink = p.mark(r.State()).ink
	case r.selected:
		ink = p.normal
	}
	lines := p.excerpt(p.saying(r), r.keeps(), width, most)
	if index >= len(lines) {
		return nil
	}
	return line{{lines[index], ink}}
}

// saying is the whole text of a preview.
func (p painter) saying(r Row) string {
	content := r.said()
	if p.ascii {
		content = strings.Replace(content, text.Gap, " "+p.ellipsis+" ", 1)
	}
	silence := r.silence(p.now)
	switch {
	case r.Agent == nil && !r.selected && p.screenWidth < wideFrom:
		// The row's clock tells of its silence.
	case silence > 0 && content != "":
		return "quiet " + shortDuration(silence) + p.dot + content
	case silence > 0:
		return "quiet " + shortDuration(silence)
	case content == "" && r.Agent != nil && r.Agent.State == session.Working:
		return p.pick("thinking…", "thinking...")
	}
	return content
}
