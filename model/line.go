package model

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"muster/internal/board"
)

// editLine applies a key or a paste to a line that is being typed, and reports whether it was one that edits.
// docs/performance.md says why this is not Bubbles' textinput.
func editLine(text string, msg tea.Msg) (string, bool) {
	switch msg := msg.(type) {
	case tea.PasteMsg:
		pasted := board.Lines(strings.ReplaceAll(msg.Content, "\r", "\n"))
		return text + strings.Join(strings.Fields(pasted), " "), true
	case tea.KeyPressMsg:
		switch msg.String() {
		case "ctrl+u":
			return "", true
		case "ctrl+w":
			return text[:strings.LastIndex(strings.TrimRight(text, " "), " ")+1], true
		case "backspace":
			letters := []rune(text)
			return string(letters[:max(len(letters)-1, 0)]), true
		case "space":
			return text + " ", true
		}
		return text + msg.Text, msg.Text != ""
	}
	return text, false
}
