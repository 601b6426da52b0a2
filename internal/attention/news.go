package attention

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"muster/internal/board"
	"muster/internal/config"
	"muster/internal/session"
)

// longTurn is the least time after which the user may have turned to something else.
const longTurn = 30 * time.Second

// alert is one thing to tell. Its texts open with muster's own words, so that no command takes one for a flag.
type alert struct {
	// event is the same for every observer.
	event string
	// occasions are those of alerts.on under any of which it is sent.
	occasions       []config.Occasion
	at              time.Time
	session         *board.Session
	summary, detail string
	// ofGroup is the id of the group that has ended.
	ofGroup string
	// hookless means that no hook has told of it, so that it is news to whoever sees it first.
	hookless bool
	// unseen means that the session's pane does not show it, so that it is sent even to a user who is looking there.
	unseen bool
}

// alertsOf returns all that could be told of a session as it stands, however old.
func alertsOf(card *board.Card, s *board.Session) (alerts []alert) {
	if own, found := sessionAlert(card, s); found {
		alerts = append(alerts, own)
	}
	for _, g := range s.Groups {
		alerts = append(alerts, warnings(card, s, g.Agents)...)
		cutOff := g.State == session.Stopped && (s.Died() || g.Note == board.NoteSuspended)
		switch {
		case g.Asks():
			alerts = append(alerts, questionAlert(card, s, g))
		case g.Ended() && !cutOff:
			alerts = append(alerts, groupAlert(card, s, g))
		}
	}
	alerts = append(alerts, warnings(card, s, s.Subagents)...)
	for _, a := range s.Subagents {
		if a.Task != "" && a.State == session.Failed {
			alerts = append(alerts, alert{
				event: a.Task, occasions: []config.Occasion{config.Failed}, at: a.UpdatedAt, session: s,
				summary: "muster: " + a.Label + " failed", detail: inCard(card, a.Preview),
			})
		}
	}
	return alerts
}

func warnings(card *board.Card, s *board.Session, agents []*board.Agent) (alerts []alert) {
	for _, a := range agents {
		if a.Warning != "" {
			alerts = append(alerts, alert{
				event: a.Task + " warns", occasions: []config.Occasion{config.Failed, config.NeedsYou}, at: a.UpdatedAt, session: s,
				summary: "muster: " + a.Label + " needs a look", detail: inCard(card, a.Warning), unseen: true,
			})
		}
	}
	return alerts
}

func sessionAlert(card *board.Card, s *board.Session) (alert, bool) {
	state, since := s.Standing()
	news := alert{at: since, session: s}
	detail := cmp.Or(s.Preview, s.Title)
	occasion, words := config.Failed, "failed"
	switch {
	case state == session.Waiting && slices.ContainsFunc(s.Groups,
		func(g *board.Group) bool { return g.Asks() && g.UpdatedAt.Equal(since) }):
		// It waits only because the group does, which has an alert of its own.
		return alert{}, false
	case state.NeedsUser():
		occasion, words = config.NeedsYou, "needs you"
		news.hookless = s.AtOwnDialog()
	case s.Died():
		words = board.NoteDied
		detail = cmp.Or(s.Title, s.Preview)
		news.hookless = true
	case state == session.Done && workedLong(s):
		occasion, words = config.Finished, "finished"
	case state != session.Failed:
		return alert{}, false
	}
	news.event = standingEvent(s)
	news.detail = inCard(card, detail)
	news.occasions = []config.Occasion{occasion}
	news.summary = "muster: " + string(s.Provider) + " " + words
	return news, true
}

// standingEvent names a session's present standing. Observers may differ on when they found it dead, failed or at a dialog.
func standingEvent(s *board.Session) string {
	state, since := s.Standing()
	switch {
	case s.AtOwnDialog():
		return fmt.Sprint(s.ID, s.Preview, s.WorkAt.UnixNano())
	case s.Died() && !s.NeedsUser():
		return fmt.Sprint(s.ID, " died ", s.WorkAt.UnixNano())
	case state == session.Failed && !s.WorkAt.IsZero():
		return fmt.Sprint(s.ID, " failed ", s.WorkAt.UnixNano())
	}
	return fmt.Sprint(s.ID, since.UnixNano())
}

// workedLong leaves out the time until a group ended, which has an alert of its own.
func workedLong(s *board.Session) bool {
	began := s.WorkAt
	for _, g := range s.Groups {
		if g.Ended() {
			began = session.Latest(began, g.UpdatedAt)
		}
	}
	return !s.WorkAt.IsZero() && s.Since.Sub(began) >= longTurn
}

// questionAlert is for a group that waits for the user. The progress of its tasks is no new question.
func questionAlert(card *board.Card, s *board.Session, g *board.Group) alert {
	return alert{
		event: g.ID + " " + g.Revision + " asks " + g.Progress, occasions: []config.Occasion{config.NeedsYou}, at: g.UpdatedAt, session: s,
		summary: "muster: " + g.Name + " needs you", detail: inCard(card, g.Progress),
	}
}

func groupAlert(card *board.Card, s *board.Session, g *board.Group) alert {
	count := board.Count(g.Agents)
	tally := fmt.Sprintf("%d of %d agents done", count.Done, count.Total)
	if count.Failed > 0 {
		tally += fmt.Sprintf(", %d failed", count.Failed)
	}
	var occasions []config.Occasion
	if g.State != session.Failed {
		occasions = append(occasions, config.Finished)
	}
	if g.State == session.Failed || count.Failed > 0 {
		occasions = append(occasions, config.Failed)
	}
	ending := string(g.Shown())
	if g.Look == session.Idle {
		ending = "rests between phases"
	}
	return alert{
		event: g.ID + " " + g.Revision, occasions: occasions, at: g.UpdatedAt, session: s, ofGroup: g.ID,
		summary: "muster: " + g.Name + " " + ending, detail: inCard(card, tally),
	}
}

// inCard says where something happened, and then what.
func inCard(card *board.Card, what string) string {
	place := card.Title()
	if card.Host != "" {
		place = card.Host + ":" + place
	}
	return strings.TrimSuffix("in "+place+": "+what, ": ")
}
