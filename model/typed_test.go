package model

import (
	"testing"

	tea "charm.land/bubbletea/v2"
)

func TestTheCursorMovesOnlyWhereItMay(t *testing.T) {
	keys := []tea.KeyPressMsg{{Code: tea.KeyLeft}, {Code: tea.KeyLeft}, {Code: tea.KeyDelete}, {Code: 'é', Text: "é"}}
	for movable, want := range map[bool]typed{true: {"caés", 1}, false: {"catsé", 0}} {
		line := typed{text: "cats"}
		for _, press := range keys {
			line, _ = line.edit(press, movable)
		}
		if line != want {
			t.Errorf("got %+v, want %+v", line, want)
		}
	}
}
