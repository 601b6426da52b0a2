package model

import (
	"reflect"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"muster/internal/board"
	"muster/internal/session"
	"muster/view"
)

// askAgainAfter is how soon the form hears that its request was answered in the pane, which no event may tell.
const askAgainAfter = 300 * time.Millisecond

const requestHasGone = "The request is no longer open."

// answering is the mode that shows one request in place of the rows. It decides which;
// form.go takes the answer, and sending.go sends it.
type answering struct {
	// subject is the row whose requests are offered, and asks are those as last read.
	subject board.Subject
	asks    []board.Ask
	// form is nil while the request to show is being looked for.
	form *form
	// sending is the answer on its way, and sent has the keys of those that went, which an agent may list a while longer.
	sending *delivery
	sent    []string
	// round counts the readings, so that one that was overtaken is dropped.
	round int
}

// asksMsg is a reading of a row's requests. afterAnswer means that it looked for the next one to answer.
type asksMsg struct {
	mode        *answering
	round       int
	subject     board.Subject
	asks        []board.Ask
	afterAnswer bool
}

// askAgainMsg ends the pause after a reading.
type askAgainMsg struct {
	mode  *answering
	round int
}

// noDesk is the desk of a dashboard that can only show what its rows say.
type noDesk struct{}

func (noDesk) Reaches(board.Subject) bool                        { return false }
func (noDesk) Asks(board.Subject) []board.Ask                    { return nil }
func (noDesk) Send(board.Subject, board.Ask, board.Answer) error { return board.ErrRequestGone }

// asksUser reports whether a row, or one below it, waits for the user.
func asksUser(s board.Subject) bool {
	switch {
	case s.Agent != nil:
		// A subagent's row can stay working while its request blocks the session.
		isOwn := func(request session.Request) bool { return s.Covers(request.Agent) }
		return s.Agent.State.NeedsUser() || s.Session != nil && s.Session.NeedsUser() && slices.ContainsFunc(s.Session.Requests, isOwn)
	case s.Group != nil:
		return s.Group.State.NeedsUser() || s.Group.HasAsker()
	}
	return s.Session != nil && s.Session.NeedsUser()
}

// answerSelected takes the oldest request if the selected row has none.
func (m *Model) answerSelected() tea.Cmd {
	row, _ := m.selected()
	if callers := m.callers(); !asksUser(row.Subject()) && len(callers) > 0 && callers[0].NeedsUser() {
		m.selectSession(callers[0])
		row, _ = m.selected()
	}
	return m.answerRow(row)
}

func (m *Model) answerRow(row view.Row) tea.Cmd {
	if !asksUser(row.Subject()) {
		m.say("Nothing is asked here. r sends a prompt.")
		return nil
	}
	if row.IsTask() && row.Card.Host == "" {
		return m.talkTo(row)
	}
	a := &answering{subject: row.Subject()}
	m.mode = a
	return a.read(m)
}

func (a *answering) update(m *Model, msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case asksMsg:
		if msg.mode == a && msg.round == a.round {
			return a.take(m, msg)
		}
	case askAgainMsg:
		if msg.mode == a && msg.round == a.round {
			return a.read(m)
		}
	case sentMsg:
		if msg.delivery == a.sending {
			return a.delivered(m, msg.err)
		}
	case tea.KeyPressMsg, tea.PasteMsg, tea.MouseWheelMsg:
		return a.input(m, msg)
	}
	return nil
}

// read asks for the subject's requests, as the latest snapshot has that row.
func (a *answering) read(m *Model) tea.Cmd {
	a.round++
	msg := asksMsg{mode: a, round: a.round, subject: a.subject}
	subject, found := findSubject(m.screen.Snapshot, a.subject.FullID())
	desk := m.Desk
	return func() tea.Msg {
		if found {
			msg.subject, msg.asks = subject, desk.Asks(subject)
		}
		return msg
	}
}

// readNext looks for a request that can be answered: in the same session, and then in whichever has waited longest.
func (a *answering) readNext(m *Model) tea.Cmd {
	a.round++
	msg := asksMsg{mode: a, round: a.round, afterAnswer: true}
	var subjects []board.Subject
	if own, found := findSubject(m.screen.Snapshot, a.subject.Session.ID); found {
		subjects = append(subjects, own)
	}
	subjects = append(subjects, a.others(m)...)
	desk, sent := m.Desk, slices.Clone(a.sent)
	return func() tea.Msg {
		for _, subject := range subjects {
			asks := withoutKeys(desk.Asks(subject), sent)
			if len(asks) > 0 && asks[0].Answerable() {
				msg.subject, msg.asks = subject, asks
				break
			}
		}
		return msg
	}
}

// others returns the other sessions that need the user, starting after the subject's in the order of tab.
func (a *answering) others(m *Model) []board.Subject {
	cards := map[*board.Session]*board.Card{}
	for card, session := range m.screen.Snapshot.Sessions() {
		cards[session] = card
	}
	callers := m.callers()
	own := slices.IndexFunc(callers, func(s *board.Session) bool { return s.ID == a.subject.Session.ID })
	var subjects []board.Subject
	for _, session := range slices.Concat(callers[own+1:], callers[:max(own, 0)]) {
		if session.NeedsUser() {
			subjects = append(subjects, board.Subject{Card: cards[session], Session: session})
		}
	}
	return subjects
}

func withoutKeys(asks []board.Ask, keys []string) []board.Ask {
	return slices.DeleteFunc(slices.Clone(asks), func(ask board.Ask) bool { return slices.Contains(keys, ask.Key) })
}

// take keeps the form for as long as its request is open, and otherwise shows the first that is.
func (a *answering) take(m *Model, msg asksMsg) tea.Cmd {
	if msg.afterAnswer && len(msg.asks) == 0 {
		m.closePage()
		return nil
	}
	a.subject = msg.subject
	a.asks = withoutKeys(msg.asks, a.sent)
	if len(a.asks) == 0 && (a.form == nil || !a.form.Ask.Answerable()) {
		a.asks = summaryAsks(m.screen.Snapshot, a.subject)
	}
	again := tea.Tick(askAgainAfter, func(time.Time) tea.Msg { return askAgainMsg{a, msg.round} })
	switch index := a.index(); {
	case a.sending != nil:
	case index >= 0:
		a.form.Ask, a.form.gone = a.asks[index], false
	case a.form != nil && a.form.typing:
		// The rest of the sentence must not become keys for another request, or for the rows.
		a.form.gone = true
	case len(a.asks) == 0:
		m.say(requestHasGone)
		m.closePage()
		return nil
	default:
		return tea.Batch(again, a.offer(m, 0))
	}
	return again
}

// summaryAsks returns what a waiting row says of itself, for when no more can be read.
func summaryAsks(snapshot board.Snapshot, old board.Subject) []board.Ask {
	s, found := findSubject(snapshot, old.FullID())
	if !found || !asksUser(s) {
		return nil
	}
	ask := board.Ask{Why: "Only the agent's own pane can take this answer."}
	if s.Card.Host != "" {
		ask.Why = "This agent runs on " + s.Card.Host + ". Answer it there."
	}
	for _, group := range s.Session.Groups {
		if !s.State().NeedsUser() && group.State == session.Waiting {
			s.Group = group
		}
	}
	ask.State = session.Blocked
	if s.State() == session.Waiting {
		ask.State = session.Waiting
	}
	ask.Text, ask.Partial = s.Summary().Preview, true
	return []board.Ask{ask}
}

// index returns where the form's request is among the open ones, or -1.
func (a *answering) index() int {
	if a.form == nil {
		return -1
	}
	return slices.IndexFunc(a.asks, func(ask board.Ask) bool {
		shown := a.form.Ask
		if ask.Key != "" {
			// An asker's label can come later than its request.
			ask.Agent = shown.Agent
		}
		ask.At = shown.At
		return reflect.DeepEqual(ask, shown)
	})
}

func (a *answering) offer(m *Model, index int) tea.Cmd {
	a.form = newForm(a.asks[index], a.subject.Card.Path)
	return a.form.begin(m, 0)
}

// skip leaves a request open, and shows the row's next one, or else the next session's.
func (a *answering) skip(m *Model) tea.Cmd {
	if next := a.index() + 1; next < len(a.asks) {
		return a.offer(m, next)
	}
	if others := a.others(m); len(others) > 0 {
		a.subject, a.form = others[0], nil
		return a.read(m)
	}
	if len(a.asks) > 1 {
		return a.offer(m, 0)
	}
	return nil
}

const (
	// guardLasts is how long keys are ignored after a request appears: they were meant for what was there before.
	guardLasts = 500 * time.Millisecond
	// burstGap is longer than the pause between the repeats of a key that is held down.
	burstGap = 100 * time.Millisecond
)

// guard keeps keys that were not meant for a request from answering it.
type guard struct{ until time.Time }

// guardMsg has the form drawn again when its keys start to work.
type guardMsg struct{}

// raise ignores keys for at least that long.
func (g *guard) raise(now time.Time, lasts time.Duration) tea.Cmd {
	if !now.Add(lasts).After(g.until) {
		return nil
	}
	g.until = now.Add(lasts)
	return tea.Tick(lasts, func(time.Time) tea.Msg { return guardMsg{} })
}

func (g *guard) isUp(now time.Time) bool { return now.Before(g.until) }

// withPanel adds the selected row's detail to a screen of rows that has room for it.
func (m *Model) withPanel(screen view.Screen) view.Screen {
	row, ok := m.selected()
	height := screen.PanelHeight()
	if m.panelHidden || !ok || row.Kind == view.LeftCardRow || screen.Page != nil || height == 0 {
		return screen
	}
	screen.Panel = &view.Panel{Subject: row.Subject(), Sheet: m.follower.sheetOf(row.Subject()), Height: height}
	return screen
}

func (m *Model) togglePanel() tea.Cmd {
	if m.screen.PanelHeight() == 0 {
		m.say("The panel needs a larger pane. i opens the detail.")
		return nil
	}
	m.panelHidden = !m.panelHidden
	m.revealCursor()
	return nil
}
