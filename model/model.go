// Package model is the dashboard's Bubble Tea model. New makes one, which is
// sent each board.Snapshot as a message and acts on the world through Effects.
// It is always in one mode (browsing, filtering, confirming, reading, answering, starting, talking, landing
// or help), and each mode has a file. Update alone changes the model, and only its commands do I/O.
package model

import (
	"time"

	tea "charm.land/bubbletea/v2"

	"muster/internal/board"
	"muster/view"
)

// messageLasts is long enough to read a line twice.
const messageLasts = 6 * time.Second

// Effects is what the dashboard can do to the world. Its methods may block.
type Effects interface {
	Focus(*board.Session) error
	// MarkSeen records visits, to panes or to sessions' pages.
	MarkSeen([]board.Visit) error
	// Zoom makes the dashboard's pane fill its window, if it can.
	Zoom() (restore func())
	Dismiss([]board.Dismissal) error
	// Undo takes back the latest dismissal, wherever it was made, and reports whether there was one.
	Undo() (bool, error)
	// Stop cancels delegated tasks.
	Stop(tasks []string) error
	// Open shows a delegated agent's thread in a new window.
	Open(*board.Agent) error
	// Diff returns a pager on the work in a task's worktree, or without a task in the card's. It is nil if there is none.
	Diff(card *board.Card, task string) (tea.ExecCommand, error)
}

// mode decides what input means. It holds the state that ends with it, and is left by setting Model.mode.
type mode interface {
	// update is given every message, after the model has taken in what all modes share.
	update(m *Model, msg tea.Msg) tea.Cmd
	// show adds the mode's part to the screen: its hints, its prompt or its page.
	show(m *Model, screen view.Screen) view.Screen
}

// Model is the dashboard.
type Model struct {
	// QuitOnJump makes it a popup, which closes once it has done its job.
	QuitOnJump bool
	// ReadDetail finds out all about a row, and may block. By default a row has only its summary.
	ReadDetail func(board.Subject) board.Detail
	// ReadEarlier finds a session's earlier turns, and may block. By default there are none.
	ReadEarlier func(board.Subject) []board.Turn
	// Desk reads and answers requests. By default none can be answered.
	Desk board.Desk
	// Launcher starts agents, and Drafts keeps what is typed for them. By default neither does.
	Launcher Launcher
	Drafts   Drafts
	// Talker sends prompts, and Editor opens the user's editor. By default neither does.
	Talker board.Talker
	Editor Editor
	// Lander is nil in a dashboard that only watches.
	Lander Lander

	effects Effects
	theme   *view.Theme
	now     func() time.Time

	mode mode
	// screen is what all modes share. shown adds the present mode's part.
	screen view.Screen
	// spareRows is the layout before the present one, whose memory the next uses again.
	spareRows []view.Row
	folds     view.Folds
	heights   view.Heights
	// cursor is the index of the row that screen.Cursor names, or -1.
	cursor int
	// wheeled means that the wheel has moved the rows since they last followed the cursor.
	wheeled bool
	// touched means that a popup's cursor no longer moves by itself.
	touched bool
	// quitting means that it quits once the drafts are saved.
	quitting bool
	drafting drafting
	present  present

	follower    follower
	zoom        zoom
	round       round
	panelHidden bool
	// way is the one last chosen for landing, and told has the facts that were last sent, by draft.
	way  board.Way
	told map[string]string

	lastClick   click
	messageEnds time.Time
	// nextTick is when the earliest tick on its way will come.
	nextTick time.Time
	frame    string
}

// New returns a dashboard that has no snapshot yet, and draws nothing until it does.
func New(effects Effects, theme *view.Theme, now func() time.Time) *Model {
	return &Model{
		ReadDetail:  board.Subject.Summary,
		ReadEarlier: func(board.Subject) []board.Turn { return nil },
		Desk:        noDesk{},
		Launcher:    noLauncher{},
		Drafts:      noDrafts{},
		Talker:      noTalker{},

		effects: effects,
		theme:   theme,
		now:     now,
		mode:    browsing{},
		screen:  view.Screen{Cache: &view.RowCache{}},
		folds:   view.Folds{},
		heights: view.Heights{},
		cursor:  -1,
		way:     board.Merging,
		told:    map[string]string{},
	}
}

// Say is a message that shows a passing line at the foot of the screen.
type Say string

// Init implements tea.Model.
func (m *Model) Init() tea.Cmd { return nil }

// Update implements tea.Model.
func (m *Model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	m.screen.Now = m.now()
	if m.messageExpired() {
		m.screen.Message = ""
	}
	m.updateShared(msg)
	cmd := m.mode.update(m, msg)
	if review, isReview := msg.(reviewedMsg); isReview {
		cmd = tea.Batch(cmd, m.reviewed(review))
	}
	read := m.followDetail(msg)
	if m.screen.Snapshot.Version != 0 && m.screen.Height > 0 {
		m.frame = m.theme.Frame(m.shown())
	}
	return m, tea.Batch(cmd, read, m.followZoom(msg), m.saveDrafts(msg), m.scheduleTick())
}

// updateShared takes in what a message means in every mode.
func (m *Model) updateShared(msg tea.Msg) {
	switch msg := msg.(type) {
	case board.Snapshot:
		if m.inHistory() {
			m.present.snapshot = msg
			return
		}
		m.screen.Snapshot = msg
		m.updateRows()
		m.placePopupCursor()
	case historyMsg:
		if m.inHistory() {
			m.screen.Snapshot, m.screen.Loading = board.Snapshot(msg), false
			m.layOut()
		}
	case startedMsg:
		m.started(msg)
	case deliveredMsg:
		m.delivered(msg)
	case resumedMsg:
		m.resumed(msg)
	case tea.WindowSizeMsg:
		m.screen.Width, m.screen.Height = msg.Width, msg.Height
		m.layOut()
		m.revealCursor()
		m.placePopupCursor()
	case tea.MouseMsg:
		m.touched = true
	case tea.KeyPressMsg:
		m.touched = true
		m.screen.Message = ""
	case Say:
		m.say(string(msg))
	case sentMsg:
		m.say(string(msg.news))
	case tickMsg:
		if time.Time(msg).Equal(m.nextTick) {
			m.nextTick = time.Time{}
		}
		if m.heights.Held() {
			m.updateRows()
		}
	}
}

// View implements tea.Model.
func (m *Model) View() tea.View {
	v := tea.NewView(m.frame)
	v.AltScreen = true
	v.MouseMode = tea.MouseModeCellMotion
	return v
}

// shown returns the screen as the user sees it.
func (m *Model) shown() view.Screen { return m.withPanel(m.mode.show(m, m.screen)) }

// readingPace is the time that each byte of a long message is given.
const readingPace = 60 * time.Millisecond

func (m *Model) say(text string) {
	m.screen.Message = text
	m.messageEnds = m.screen.Now.Add(max(messageLasts, time.Duration(len(text))*readingPace))
}

func (m *Model) messageExpired() bool { return !m.screen.Now.Before(m.messageEnds) }

// tickMsg is the tick that was scheduled for that time.
type tickMsg time.Time

// scheduleTick asks for a tick when the frame will next change by itself, unless one is due by then.
func (m *Model) scheduleTick() tea.Cmd {
	if len(m.screen.Rows) == 0 && m.screen.Message == "" {
		return nil
	}
	now := m.screen.Now
	interval := view.RedrawInterval(m.screen.Rows, now)
	if m.followsWork() || m.heights.Held() {
		interval = time.Second
	}
	wait := now.Truncate(interval).Add(interval).Sub(now)
	if m.screen.Message != "" {
		wait = min(wait, m.messageEnds.Sub(now))
	}
	// Adding to now keeps its monotonic reading, which no change of the clock disturbs.
	at := now.Add(wait)
	if !m.nextTick.IsZero() && !m.nextTick.After(at.Add(time.Millisecond)) {
		return nil
	}
	m.nextTick = at
	return tea.Tick(wait, func(time.Time) tea.Msg { return tickMsg(at) })
}
