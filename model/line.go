package model

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"muster/internal/text"
)

// editLine applies a key or a paste to a line that is being typed, and reports whether it was one that edits.
// docs/performance.md says why this is not Bubbles' textinput.
func editLine(content string, msg tea.Msg) (string, bool) {
	switch msg := msg.(type) {
	case tea.PasteMsg:
		pasted := text.Lines(strings.ReplaceAll(msg.Content, "\r", "\n"))
		return content + strings.Join(strings.Fields(pasted), " "), true
	case tea.KeyPressMsg:
		switch msg.String() {
		case "ctrl+u":
			return "", true
		case "ctrl+w":
			return content[:strings.LastIndex(strings.TrimRight(content, " "), " ")+1], true
		case "backspace":
			letters := []rune(content)
			return string(letters[:max(len(letters)-1, 0)]), true
		case "space":
			return content + " ", true
		}
		return content + msg.Text, msg.Text != ""
	}
	return content, false
}
