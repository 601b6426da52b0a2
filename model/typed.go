package model

import (
	"strings"
	"unicode/utf8"

	"charm.land/bubbles/v2/key"
	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"

	"muster/internal/text"
)

// typed is a line that is being typed.
type typed struct {
	text string
	// after counts the characters after the cursor.
	after int
}

// edit applies a key or a paste, and reports whether it was one that edits. The cursor leaves the line's end only if it is movable.
func (t typed) edit(msg tea.Msg, movable bool) (typed, bool) {
	input := textinput.New()
	input.KeyMap = textinput.KeyMap{
		DeleteCharacterBackward: key.NewBinding(key.WithKeys("backspace")),
		DeleteWordBackward:      key.NewBinding(key.WithKeys("ctrl+w")),
		DeleteBeforeCursor:      key.NewBinding(key.WithKeys("ctrl+u")),
	}
	keys := &input.KeyMap
	if movable {
		keys.CharacterBackward.SetKeys("left")
		keys.CharacterForward.SetKeys("right")
		keys.DeleteCharacterForward.SetKeys("delete")
	}
	switch event := msg.(type) {
	case tea.PasteMsg:
		pasted := text.Lines(strings.ReplaceAll(event.Content, "\r", "\n"))
		msg = tea.PasteMsg{Content: strings.Join(strings.Fields(pasted), " ")}
	case tea.KeyPressMsg:
		if event.String() == "space" {
			event.Text = " "
			msg = event
		}
		edits := key.Matches(event, keys.DeleteCharacterBackward, keys.DeleteWordBackward, keys.DeleteBeforeCursor,
			keys.CharacterBackward, keys.CharacterForward, keys.DeleteCharacterForward)
		if event.Text == "" && !edits {
			return t, false
		}
	default:
		return t, false
	}
	// The view draws the line, so the input's own cursor has nothing to blink for.
	input.SetVirtualCursor(false)
	input.Focus()
	input.SetValue(t.text)
	input.SetCursor(utf8.RuneCountInString(t.text) - t.after)
	input, _ = input.Update(msg)
	return typed{input.Value(), utf8.RuneCountInString(input.Value()) - input.Position()}, true
}
