package model

import (
	tea "charm.land/bubbletea/v2"

	"muster/internal/board"
	"muster/view"
)

// editKey hands a prompt over to the user's editor, as it does in the agents.
const editKey = "ctrl+g"

// Editor opens texts in the user's own editor.
type Editor interface {
	Edit(draft string) Editing
	// Review opens the work in a task's worktree, or without a task in the card's. It may block, and is nil if there is none.
	Review(card *board.Card, task string) (Editing, error)
}

// Editing is a run of the editor, or of another program that needs the terminal.
type Editing interface {
	tea.ExecCommand
	// Text is what has come of it, even if it failed.
	Text() string
}

// editedMsg is a prompt as the editor has left it.
type editedMsg struct {
	text string
	err  error
}

// reviewedMsg has the comments on a row's work, as a prompt.
type reviewedMsg struct {
	editedMsg
	subject board.Subject
}

func (c *composer) handOver(m *Model) tea.Cmd {
	if m.Editor == nil {
		return nil
	}
	editing := m.Editor.Edit(c.text())
	return tea.Exec(editing, func(err error) tea.Msg { return editedMsg{editing.Text(), err} })
}

func (c *composer) takeEdit(m *Model, msg editedMsg) {
	c.set(msg.text)
	if msg.err != nil {
		m.say(string(cannot("edit", msg.err)))
	}
}

func (m *Model) review(row view.Row) tea.Cmd {
	task, why := workOf(row)
	if m.Editor == nil {
		why = string(cannot("review", errOnlyWatches))
	}
	if why != "" {
		m.say(why)
		return nil
	}
	subject := listenerOf(row)
	return func() tea.Msg {
		editing, err := m.Editor.Review(row.Card, task)
		switch {
		case err != nil:
			return cannot("review", err)
		case editing == nil:
			return Say("No changes.")
		}
		return tea.Exec(editing, func(err error) tea.Msg { return reviewedMsg{editedMsg{editing.Text(), err}, subject} })()
	}
}

// reviewed puts the comments before the user, as a prompt to whoever did the work.
func (m *Model) reviewed(msg reviewedMsg) tea.Cmd {
	switch {
	case msg.err != nil:
		m.say(string(cannot("review", msg.err)))
	case msg.text == "":
		m.say("No comments.")
	}
	if msg.text == "" {
		return nil
	}
	return m.openPrompt(msg.subject, msg.text)
}
