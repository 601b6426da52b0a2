package model

import (
	"errors"
	"slices"
	"strings"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"muster/internal/board"
	"muster/internal/session"
	"muster/internal/text"
	"muster/view"
)

// Launcher starts and resumes agents. Its methods may block.
type Launcher interface {
	// Offer returns the agents that can be started, and the folder that the user is in.
	Offer() (providers []session.Provider, dir string)
	// Start and Resume return what there is to say of it.
	Start(board.Work) (news string, err error)
	Resume(ids []string, focus bool) (news string, err error)
	// History returns the sessions that have ended.
	History() board.Snapshot
}

// noLauncher is the launcher of a dashboard that only watches.
type noLauncher struct{}

var errOnlyWatches = errors.New("this dashboard has no real agents")

func (noLauncher) Offer() ([]session.Provider, string)   { return nil, "" }
func (noLauncher) Start(board.Work) (string, error)      { return "", errOnlyWatches }
func (noLauncher) Resume([]string, bool) (string, error) { return "", errOnlyWatches }
func (noLauncher) History() board.Snapshot               { return board.Snapshot{Version: board.Version, Past: true} }

// field is a part of the form that starts work, in the order of tab.
type field int

const (
	promptField field = iota
	agentField
	placeField
	nameField
	baseField
	dirField
	fieldCount
)

// starting is the mode of that form.
type starting struct {
	prompt composer
	// offered are the agents to choose from. The choice is the one at agent, and those that are pinned.
	offered, pinned []session.Provider
	agent           int
	here            bool
	name, base, dir typed
	field           field
	// early is the input that came before the draft was read. It is nil after that.
	early []tea.Msg
	busy  bool
	fault string
}

// offerMsg is what the form starts from.
type offerMsg struct {
	mode      *starting
	providers []session.Provider
	dir       string
	draft     board.Draft
}

// startedMsg is how a start ended.
type startedMsg struct {
	draft board.Draft
	news  string
	err   error
}

func (m *Model) openStart() tea.Cmd {
	s := &starting{prompt: newComposer(m, "What is to be done?"), early: []tea.Msg{}}
	m.mode = s
	row, _ := m.selected()
	return func() tea.Msg {
		offer := offerMsg{mode: s, draft: m.Drafts.Draft(board.NewDraft)}
		offer.providers, offer.dir = m.Launcher.Offer()
		if row.Card != nil && row.Card.Path != "" {
			offer.dir = row.Card.Path
		}
		return offer
	}
}

func (s *starting) update(m *Model, msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case offerMsg:
		if msg.mode == s {
			return s.begin(m, msg)
		}
	case startedMsg:
		s.busy = false
		if msg.err != nil {
			s.fault = string(cannot("start", msg.err))
		} else {
			m.closePage()
		}
	case editedMsg:
		s.prompt.takeEdit(m, msg)
		m.keepDraft(board.NewDraft, s.draft())
	case tea.KeyPressMsg, tea.PasteMsg:
		if s.early != nil {
			s.early = append(s.early, msg)
			return nil
		}
		return s.input(m, msg)
	}
	return nil
}

// started is told how a start ended, whatever the mode by then.
func (m *Model) started(msg startedMsg) {
	if msg.err != nil {
		if _, inForm := m.mode.(*starting); !inForm {
			m.say(string(cannot("start", msg.err)))
		}
		return
	}
	m.say(msg.news)
	m.keepDraft(board.NewDraft, board.Draft{Last: msg.draft.Text, Providers: msg.draft.Providers, Here: msg.draft.Here})
}

func (s *starting) begin(m *Model, offer offerMsg) tea.Cmd {
	d := offer.draft
	s.offered, s.here = offer.providers, d.Here
	s.name.text, s.base.text, s.dir.text = d.Name, d.Base, offer.dir
	s.prompt.insert(d.Text)
	s.prompt.last = d.Last
	s.pinned = slices.DeleteFunc(slices.Clone(d.Providers), func(p session.Provider) bool { return !slices.Contains(s.offered, p) })
	if len(s.pinned) > 0 {
		s.agent = slices.Index(s.offered, s.pinned[0])
		s.pinned = s.pinned[1:]
	}
	early := s.early
	s.early = nil
	return m.replay(early, d.Text != "")
}

func (s *starting) chosen() (chosen []session.Provider) {
	for i, p := range s.offered {
		if i == s.agent || slices.Contains(s.pinned, p) {
			chosen = append(chosen, p)
		}
	}
	return chosen
}

func (s *starting) draft() board.Draft {
	return board.Draft{
		Text: s.prompt.text(), Last: s.prompt.last, Name: s.name.text, Base: s.base.text, Providers: s.chosen(), Here: s.here,
	}
}

func (s *starting) input(m *Model, msg tea.Msg) tea.Cmd {
	press, _ := msg.(tea.KeyPressMsg)
	switch name := press.String(); {
	case name == "ctrl+c":
		m.quitting = true
	case name == "esc":
		m.closePage()
	case s.busy:
	case name == "enter":
		return s.start(m)
	case name == editKey:
		return s.prompt.handOver(m)
	case name == "tab", name == "down" && s.field != promptField:
		s.step(1)
	case name == "shift+tab", name == "up" && s.field != promptField:
		s.step(-1)
	default:
		s.fault = ""
		s.edit(msg, name)
		m.keepDraft(board.NewDraft, s.draft())
	}
	return nil
}

func (s *starting) step(direction field) {
	s.field = (s.field + direction + fieldCount) % fieldCount
	if s.here && s.field == baseField {
		s.step(direction)
	}
	s.prompt.area.Blur()
	if s.field == promptField {
		s.prompt.area.Focus()
	}
}

func (s *starting) edit(msg tea.Msg, key string) {
	move := map[string]int{"left": -1, "h": -1, "right": 1, "l": 1}[key]
	switch s.field {
	case promptField:
		s.prompt.edit(msg)
	case agentField:
		s.chooseAgent(move, key == "space")
	case placeField:
		s.here = s.here != (move != 0 || key == "space")
	case nameField:
		s.name, _ = s.name.edit(msg, true)
	case baseField:
		s.base, _ = s.base.edit(msg, true)
	case dirField:
		s.dir, _ = s.dir.edit(msg, true)
	}
}

func (s *starting) chooseAgent(move int, pin bool) {
	if len(s.offered) == 0 {
		return
	}
	s.agent = (s.agent + move + len(s.offered)) % len(s.offered)
	switch at := slices.Index(s.pinned, s.offered[s.agent]); {
	case pin && at >= 0:
		s.pinned = slices.Delete(s.pinned, at, at+1)
	case pin:
		s.pinned = append(s.pinned, s.offered[s.agent])
	}
}

func (s *starting) start(m *Model) tea.Cmd {
	d := s.draft()
	work := board.Work{
		Prompt: d.Text, Providers: d.Providers, Name: strings.TrimSpace(d.Name), Dir: strings.TrimSpace(s.dir.text), Here: s.here,
	}
	if !s.here {
		work.Base = strings.TrimSpace(d.Base)
	}
	switch {
	case len(s.offered) == 0:
		s.fault = "No agent that muster can start is on its PATH."
		return nil
	case strings.TrimSpace(work.Prompt) == "" && work.Name == "":
		s.fault = "Type a prompt, or give a name to start without one."
		return nil
	}
	s.busy, s.fault = true, ""
	return func() tea.Msg {
		news, err := m.Launcher.Start(work)
		return startedMsg{draft: d, news: news, err: err}
	}
}

func (s *starting) show(m *Model, screen view.Screen) view.Screen {
	screen.Hints = s.hints()
	screen.Page = &view.Page{}
	_, height := m.theme.Body(screen)
	form := view.StartForm{Fields: s.fields(), Fault: s.fault}
	screen.Page.Lines = m.theme.StartFormLines(form, func(most int) []string { return s.prompt.lines(m, most) }, screen.Width, height)
	return screen
}

func (s *starting) fields() []view.Field {
	agents := view.Field{Label: "Agent", Focused: s.field == agentField}
	for i, p := range s.offered {
		agents.Choices = append(agents.Choices, view.Choice{Label: string(p), Chosen: i == s.agent, Pinned: slices.Contains(s.pinned, p)})
	}
	place := view.Field{
		Label: "Place", Focused: s.field == placeField,
		Choices: []view.Choice{{Label: "worktree", Chosen: !s.here}, {Label: "here", Chosen: s.here}},
	}
	line := func(f field, label string, t typed, placeholder string) view.Field {
		return view.Field{Label: label, Focused: s.field == f, Text: t.text, AfterCursor: t.after, Placeholder: placeholder}
	}
	fields := []view.Field{agents, place, line(nameField, "Name", s.name, text.NameFor(s.prompt.text()))}
	if !s.here {
		fields = append(fields, line(baseField, "Base", s.base, "default branch"))
	}
	return append(fields, line(dirField, "In", s.dir, ""))
}

func (s *starting) hints() []key.Binding {
	if s.busy {
		return []key.Binding{hint("Starting…", "")}
	}
	hints := []key.Binding{hint("↵", "start")}
	switch s.field {
	case promptField:
		hints = append(hints, hint("tab", "more"), hint("ctrl+j", "new line"), hint(editKey, "editor"))
	case agentField:
		hints = append(hints, hint("← →", "pick"), hint("space", "add"), hint("tab", "next"))
	case placeField:
		hints = append(hints, hint("← →", "pick"), hint("tab", "next"))
	default:
		hints = append(hints, hint("tab", "next"))
	}
	return append(hints, hint("esc", "back"))
}
