package view_test

import (
	"fmt"
	"testing"

	"charm.land/bubbles/v2/key"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/exp/golden"

	"muster/internal/board"
	"muster/view"
)

func TestScreensOfManyAgents(t *testing.T) {
	t.Chdir("..")
	theme := view.NewTheme(false)
	var hints []key.Binding
	for _, h := range [][2]string{{"↵", "focus"}, {"i", "detail"}, {"v", "diff"}, {"tab", "next"}, {"?", "help"}} {
		hints = append(hints, key.NewBinding(key.WithHelp(h[0], h[1])))
	}
	cards := afterLunch()
	allFolded := view.Folds{}
	for _, c := range cards {
		allFolded[view.CardID(c)] = false
	}
	for _, width := range []int{24, 40, 120} {
		draw := func(folds view.Folds, top int) string {
			s := view.Screen{Width: width, Height: 9, Now: ago(0), Top: top, Hints: hints, Cursor: view.CardID(cards[1])}
			s.Snapshot = board.Snapshot{Version: board.Version, Cards: cards}
			s.Rows = view.Rows(s.Snapshot, view.Layout{Width: width, Folds: folds})
			return theme.Frame(s)
		}
		help := theme.Help([]view.KeyGroup{{Title: "Keys", Keys: hints}}, width)
		for name, text := range map[string]string{"folded": draw(allFolded, 0), "more": draw(nil, 5), "help": help} {
			t.Run(fmt.Sprint(name, "-", width), func(t *testing.T) { golden.RequireEqual(t, ansi.Strip(text)+"\n") })
		}
	}
}
