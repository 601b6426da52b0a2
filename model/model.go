// Package model is the dashboard's Bubble Tea model: the cursor, folds and
// keys. Update alone changes it, and only its commands do I/O.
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
	Dismiss([]board.Dismissal) error
	Restore([]board.Dismissal) error
	// Stop cancels delegated tasks, and Open shows a delegated agent's thread in a new window.
	Stop(tasks []string) error
	Open(*board.Agent) error
}

// Model is the dashboard. Send it each board.Snapshot as a message.
type Model struct {
	// QuitOnJump makes it a popup, which closes once it has done its job.
	QuitOnJump bool

	effects Effects
	theme   *view.Theme
	now     func() time.Time

	screen view.Screen
	spare  []view.Row
	folds  view.Folds
	// cursor is the index of the row that screen.Cursor names, or -1.
	cursor int
	// dismissed is the undo stack.
	dismissed [][]board.Dismissal

	// confirmed is what y does, while the message is a question.
	confirmed   tea.Cmd
	click       click
	messageEnds time.Time
	// wakeAt is when the earliest tick on its way will come.
	wakeAt time.Time
	frame  string
}

// New returns a dashboard that has no snapshot yet, and draws nothing until it does.
func New(effects Effects, theme *view.Theme, now func() time.Time) *Model {
	return &Model{effects: effects, theme: theme, now: now, folds: view.Folds{}, cursor: -1, screen: view.Screen{Memo: &view.Memo{}}}
}

// tickMsg is the wake-up that was asked for at that time.
type tickMsg time.Time

// Say is a message that shows a passing line at the foot of the screen.
type Say string

// Init implements tea.Model.
func (m *Model) Init() tea.Cmd { return nil }

// Update implements tea.Model.
func (m *Model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmd tea.Cmd
	m.screen.Now = m.now()
	switch msg := msg.(type) {
	case board.Snapshot:
		m.screen.Snapshot = msg
		m.layOut()
	case tea.WindowSizeMsg:
		m.screen.Width, m.screen.Height = msg.Width, msg.Height
		m.layOut()
		m.reveal()
	case tea.KeyPressMsg:
		cmd = m.press(msg)
	case dismissedMsg:
		m.dismissed = append(m.dismissed, msg.groups)
		m.say("Dismissed " + msg.what + ". u undoes.")
	case tea.PasteMsg:
		if m.screen.Typing {
			m.filter(board.Text(m.screen.Filter + msg.Content))
		}
	case tea.MouseClickMsg:
		cmd = m.clicked(msg)
	case tea.MouseWheelMsg:
		m.wheel(msg)
	case Say:
		m.say(string(msg))
	case tickMsg:
		if time.Time(msg).Equal(m.wakeAt) {
			m.wakeAt = time.Time{}
		}
	default:
		return m, nil
	}
	if !m.screen.Now.Before(m.messageEnds) {
		m.screen.Message, m.confirmed = "", nil
	}
	m.screen.Hints = m.hints()
	if m.screen.Snapshot.Version != 0 && m.screen.Height > 0 {
		m.frame = m.theme.Frame(m.screen)
	}
	return m, tea.Batch(cmd, m.wake())
}

// View implements tea.Model.
func (m *Model) View() tea.View {
	v := tea.NewView(m.frame)
	v.AltScreen, v.MouseMode = true, tea.MouseModeCellMotion
	return v
}

func (m *Model) say(text string) {
	m.screen.Message, m.messageEnds, m.confirmed = text, m.screen.Now.Add(messageLasts), nil
}

// wake asks for a tick when the frame will next change by itself, unless one is due by then.
func (m *Model) wake() tea.Cmd {
	if len(m.screen.Rows) == 0 && m.screen.Message == "" {
		return nil
	}
	now := m.screen.Now
	pace := view.Pace(m.screen.Rows, now)
	wait := now.Truncate(pace).Add(pace).Sub(now)
	if m.screen.Message != "" {
		wait = min(wait, m.messageEnds.Sub(now))
	}
	// Adding to now keeps its monotonic reading, which no change of the clock disturbs.
	at := now.Add(wait)
	if !m.wakeAt.IsZero() && !m.wakeAt.After(at.Add(time.Millisecond)) {
		return nil
	}
	m.wakeAt = at
	return tea.Tick(wait, func(time.Time) tea.Msg { return tickMsg(at) })
}
