package model

import (
	"cmp"
	"slices"
	"strings"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"muster/internal/board"
	"muster/internal/session"
	"muster/view"
)

// noTalker is the talker of a dashboard that only watches.
type noTalker struct{}

func (noTalker) Send(board.Subject, string) board.Delivery {
	return board.Delivery{Outcome: board.Refused, Reason: errOnlyWatches.Error()}
}
func (noTalker) Interrupts(*board.Session) bool { return false }
func (noTalker) Interrupt(*board.Session) error { return errOnlyWatches }

// talking is the mode in which a prompt is written to one conversation.
type talking struct {
	// subject is the row as it was shown. Only a row of the same conversation takes its place.
	subject board.Subject
	prompt  composer
	// lastWords are the agent's. said has the lines of shown, which is mostly those, at saidWidth.
	lastWords, shown string
	said             []string
	saidWidth        int
	pager            pager
	// facts are what the prompt starts with, if there is no draft.
	facts string
	// early is the input that came before the draft was read. It is nil after that.
	early []tea.Msg
	busy  bool
	fault string
	// offersPane means that the prompt is in a tmux buffer, and that enter goes to where it can be pasted.
	offersPane bool
}

// draftMsg is what the form starts from. added is what muster has to add to the draft, such as a review.
type draftMsg struct {
	mode             *talking
	draft            board.Draft
	lastWords, added string
}

// deliveredMsg is what became of a prompt.
type deliveredMsg struct {
	mode     *talking
	prompt   string
	delivery board.Delivery
}

// listenerOf returns the row that hears what is said to one: a task itself, or else its session, with the group that asks.
func listenerOf(row view.Row) board.Subject {
	s := row.Subject()
	if s.IsTask() {
		return s
	}
	s.Agent = nil
	if s.Group == nil || !s.Group.Asks() {
		s.Group = s.Session.WaitingGroup()
	}
	return s
}

func (m *Model) talkToSelected() tea.Cmd {
	if row, ok := m.selected(); ok {
		return m.talkTo(row)
	}
	return nil
}

func (m *Model) talkTo(row view.Row) tea.Cmd {
	s := listenerOf(row)
	if why := s.WhyDeaf(); why != "" {
		m.say("Cannot send: " + why + ".")
		return nil
	}
	return m.openPrompt(s, "")
}

func (m *Model) openPrompt(s board.Subject, added string) tea.Cmd {
	t := &talking{subject: s, prompt: newComposer(m, "Your prompt"), early: []tea.Msg{}}
	if facts := troubleOf(s); added == "" && facts != m.told[s.DraftName()] {
		t.facts = facts
	}
	m.mode = t
	return func() tea.Msg {
		msg := draftMsg{mode: t, draft: m.Drafts.Draft(s.DraftName()), added: added}
		if s.Group != nil && !s.IsTask() {
			msg.lastWords = cmp.Or(s.Group.WholeProgress, s.Group.Progress)
		} else {
			d := m.ReadDetail(s)
			msg.lastWords = cmp.Or(d.Question, d.Error, d.Result, d.Preview)
		}
		return msg
	}
}

func (t *talking) update(m *Model, msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case draftMsg:
		if msg.mode == t {
			return t.begin(m, msg)
		}
	case board.Snapshot:
		if now, found := findSubject(m.screen.Snapshot, t.subject.FullID()); found && now.DraftName() == t.subject.DraftName() {
			t.subject = now
		}
	case editedMsg:
		t.prompt.takeEdit(m, msg)
		t.changed(m)
	case tea.MouseWheelMsg:
		t.pager.scroll(msg)
	case tea.KeyPressMsg, tea.PasteMsg:
		if t.early != nil {
			t.early = append(t.early, msg)
			return nil
		}
		return t.input(m, msg)
	}
	return nil
}

func (t *talking) begin(m *Model, msg draftMsg) tea.Cmd {
	t.lastWords, t.saidWidth = msg.lastWords, 0
	t.prompt.insert(msg.draft.Text)
	t.prompt.last = msg.draft.Last
	if msg.added != "" && !strings.Contains(msg.draft.Text, msg.added) {
		if msg.draft.Text != "" {
			t.prompt.insert("\n\n")
		}
		t.prompt.insert(msg.added)
		t.changed(m)
	}
	if msg.draft.Text == "" && t.facts != "" && !strings.HasPrefix(msg.draft.Last, t.facts) {
		t.prompt.insert(t.facts + "\n")
	}
	t.fault = msg.draft.Fault
	early := t.early
	t.early = nil
	return m.replay(early, t.prompt.text() != "")
}

func (t *talking) changed(m *Model) {
	t.fault, t.offersPane = "", false
	m.keepDraft(t.subject.DraftName(), board.Draft{Text: t.prompt.text(), Last: t.prompt.last})
}

func (t *talking) input(m *Model, msg tea.Msg) tea.Cmd {
	press, _ := msg.(tea.KeyPressMsg)
	switch press.String() {
	case "ctrl+c":
		m.quitting = true
		return nil
	case "esc":
		m.closePage()
		return nil
	case "pgup", "pgdown":
		t.pager.scroll(msg)
		return nil
	}
	switch name := press.String(); {
	case t.busy:
	case name == "enter" && t.offersPane:
		m.closePage()
		return m.focusRow(view.RowOf(t.subject))
	case name == "enter":
		return t.send(m)
	case name == editKey:
		return t.prompt.handOver(m)
	default:
		t.prompt.edit(msg)
		t.changed(m)
	}
	return nil
}

func (t *talking) send(m *Model) tea.Cmd {
	prompt, subject := t.prompt.text(), t.subject
	if strings.TrimSpace(prompt) == "" {
		return nil
	}
	t.busy, t.fault = true, ""
	return func() tea.Msg { return deliveredMsg{mode: t, prompt: prompt, delivery: m.Talker.Send(subject, prompt)} }
}

// delivered is told what became of a prompt, whatever the mode by then.
func (m *Model) delivered(msg deliveredMsg) {
	t, d := msg.mode, msg.delivery
	t.busy = false
	if d.Outcome == board.Refused {
		t.fault, t.offersPane = "Not sent: "+d.Reason+".", d.Buffered
		if d.Buffered {
			t.fault += " It is in a tmux buffer: paste it there with prefix ]."
		}
		if m.mode != t {
			m.say(t.fault)
		}
		return
	}
	m.keepDraft(t.subject.DraftName(), board.Draft{Last: msg.prompt})
	m.told[t.subject.DraftName()] = troubleOf(t.subject)
	if m.mode == t {
		m.closePage()
	}
	if m.inHistory() {
		m.closeHistory()
	}
	switch who := view.ListenerName(t.subject); {
	case d.Outcome == board.Queued:
		m.say("Queued for " + who + ", behind its turn.")
	case d.Resumed:
		m.say("Resumed " + who + " with your prompt.")
	default:
		m.say("Sent to " + who + ".")
	}
}

func (t *talking) show(m *Model, screen view.Screen) view.Screen {
	screen.Hints = t.hints()
	screen.Page = &view.Page{}
	_, height := m.theme.Body(screen)
	title := m.theme.PromptTitle(t.subject, screen.Width)
	fault := m.theme.Fault(t.fault, screen.Width)
	// What cannot be shown in the text area takes the place of the agent's words, so that nothing is sent unseen.
	words := t.lastWords
	if t.prompt.hasLabels() {
		words = t.prompt.text()
	}
	if t.saidWidth != screen.Width || t.shown != words {
		t.said, t.saidWidth, t.shown = m.theme.Said(words, !t.prompt.hasLabels(), screen.Width), screen.Width, words
		t.pager.top = len(t.said)
	}
	room := height - len(title) - len(fault)
	area := t.prompt.lines(m, room-min(len(t.said), room/3)-1)
	page := t.pager.window(t.said, min(room-len(area)-1, len(t.said)))
	lines := slices.Concat(title, page.Lines, []string{""}, area, fault)
	page.Lines = lines[max(len(lines)-height, 0):]
	screen.Page = page
	return screen
}

func (t *talking) hints() []key.Binding {
	verb := "send"
	switch {
	case t.busy:
		return []key.Binding{hint("Sending…", "")}
	case t.offersPane:
		verb = "go to the pane"
	case t.subject.IsTask():
		verb = "continue"
	case t.subject.Session.State == session.Exited:
		verb = "resume, send"
	}
	return []key.Binding{hint("↵", verb), hint("ctrl+j", "new line"), hint(editKey, "editor"), hint("esc", "back")}
}

// mayInterrupt reports whether x ends a turn on a row.
func (m *Model) mayInterrupt(row view.Row) bool {
	inTurn := row.State() == session.Working || row.State().NeedsUser() && row.Session.WaitingGroup() == nil
	if row.Kind != view.SessionRow || !inTurn || row.Card.Host != "" || !m.Talker.Interrupts(row.Session) {
		return false
	}
	// A session also reads as working while only its tasks are.
	return !delegates(row.Session) || row.Session.Record == nil || row.Session.Record.Turn == session.Working
}

func (m *Model) confirmInterrupt(row view.Row) {
	name := view.ListenerName(row.Subject())
	m.confirm(confirming{
		question: "Interrupt? y/n: " + name,
		action:   attempt("interrupt", func() error { return m.Talker.Interrupt(row.Session) }, Say("Interrupted "+name+".")),
		underWay: "Interrupting.",
	})
}
