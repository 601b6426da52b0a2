package model

import (
	"fmt"
	"strings"

	"charm.land/bubbles/v2/textarea"
	tea "charm.land/bubbletea/v2"

	"muster/internal/board"
	"muster/internal/text"
)

// mostShown is the longest paste that goes into the text area as it is.
const mostShown = 4000

// Drafts keeps what is typed into forms. Its methods may block.
type Drafts interface {
	Draft(name string) board.Draft
	SaveDraft(name string, d board.Draft) error
}

// composer is a prompt that is being written.
type composer struct {
	area textarea.Model
	// pastes are those that the area would alter or be slow with, by the labels that stand for them there.
	pastes map[string]string
	// last is the prompt that was used last, which the up key brings back.
	last string
}

func newComposer(m *Model, placeholder string) composer {
	area := m.theme.TextArea(placeholder)
	area.KeyMap.InsertNewline.SetKeys("ctrl+j", "alt+enter", "shift+enter")
	// These would run a program to reach the clipboard, or make a selection that nothing here needs.
	area.KeyMap.Paste.Unbind()
	area.KeyMap.CopySelection.Unbind()
	area.KeyMap.SelectAll.Unbind()
	area.Focus()
	return composer{area: area, pastes: map[string]string{}}
}

// insert adds any text at the cursor, and loses nothing of it.
func (c *composer) insert(s string) {
	if len(s) > mostShown || strings.ContainsAny(s, "\t\ufffd") || text.Lines(s) != s {
		label := fmt.Sprintf("[text %d: %d lines]", len(c.pastes)+1, strings.Count(strings.TrimSuffix(s, "\n"), "\n")+1)
		label = strings.Replace(label, ": 1 lines", ": 1 line", 1)
		c.pastes[label] = s
		s = label
	}
	c.area.InsertString(s)
}

// set replaces the whole text.
func (c *composer) set(s string) {
	c.area.Reset()
	c.insert(s)
}

func (c *composer) text() string {
	var pairs []string
	for label, paste := range c.pastes {
		pairs = append(pairs, label, paste)
	}
	return strings.NewReplacer(pairs...).Replace(c.area.Value())
}

// hasLabels reports whether some of the text is not in the area itself.
func (c *composer) hasLabels() bool { return len(c.pastes) > 0 && c.text() != c.area.Value() }

// edit takes a key or a paste. A paste's label is deleted whole, and nothing is typed into it.
func (c *composer) edit(msg tea.Msg) {
	before := c.area.Value()
	switch msg := msg.(type) {
	case tea.PasteMsg:
		c.insert(text.LineFeeds(msg.Content))
	case tea.KeyPressMsg:
		if msg.String() == "up" && before == "" {
			c.insert(c.last)
			return
		}
		if msg.String() == "space" {
			msg.Text = " "
		}
		c.area, _ = c.area.Update(msg) // Its cursor does not blink, so it has no commands.
	}
	after := c.area.Value()
	for label := range c.pastes {
		switch isBroken := strings.Contains(before, label) && !strings.Contains(after, label); {
		case isBroken && len(after) >= len(before):
			c.area.SetValue(before)
		case isBroken && len(before)-len(after) < len(label):
			c.area.SetValue(strings.Replace(before, label, "", 1))
		}
	}
}

// lines draws the text area in at most so many lines.
func (c *composer) lines(m *Model, most int) []string {
	return m.theme.TextAreaLines(&c.area, m.screen.Width, most)
}

// replay gives a form the input that came before its draft did. It stops at enter if the user has yet to see a draft.
func (m *Model) replay(early []tea.Msg, hasDraft bool) tea.Cmd {
	var cmds []tea.Cmd
	for _, msg := range early {
		if press, isKey := msg.(tea.KeyPressMsg); isKey && press.String() == "enter" && hasDraft {
			break
		}
		cmds = append(cmds, m.mode.update(m, msg))
	}
	return tea.Batch(cmds...)
}

// drafting saves drafts as they change, one at a time, so that a later one is never overtaken.
type drafting struct {
	busy    bool
	waiting map[string]board.Draft
}

// draftSavedMsg ends a save.
type draftSavedMsg struct{ err error }

func (m *Model) keepDraft(name string, d board.Draft) {
	if m.drafting.waiting == nil {
		m.drafting.waiting = map[string]board.Draft{}
	}
	m.drafting.waiting[name] = d
}

// saveDrafts starts the next save, if one is due. It also quits, once that is wanted and all are saved.
func (m *Model) saveDrafts(msg tea.Msg) tea.Cmd {
	if saved, isNews := msg.(draftSavedMsg); isNews {
		m.drafting.busy = false
		if saved.err != nil {
			m.say(string(cannot("keep the draft", saved.err)))
		}
	}
	if m.drafting.busy {
		return nil
	}
	for name, d := range m.drafting.waiting {
		delete(m.drafting.waiting, name)
		m.drafting.busy = true
		return func() tea.Msg { return draftSavedMsg{m.Drafts.SaveDraft(name, d)} }
	}
	if m.quitting {
		return tea.Quit
	}
	return nil
}

// noDrafts keeps none.
type noDrafts struct{}

func (noDrafts) Draft(string) board.Draft            { return board.Draft{} }
func (noDrafts) SaveDraft(string, board.Draft) error { return nil }
