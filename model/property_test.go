package model_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"muster/internal/board"
	"muster/internal/session"
)

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// anyBoard draws its ids from a few, so that rows come, change and go from one board to the next.
func anyBoard(r *rand.Rand) board.Snapshot {
	state := func() session.State {
		return oneOf(r, session.Working, session.Done, session.Done, session.Failed, session.Blocked)
	}
	snapshot := board.Snapshot{Version: board.Version}
	for c := range r.IntN(4) {
		card := &board.Card{Name: fmt.Sprint("card", c)}
		for i := range 1 + r.IntN(3) {
			s := in(state(), newSession(fmt.Sprint("job", c, i), "%1"))
			s.Preview = strings.Repeat("請求書 word ", r.IntN(18))
			for g := range r.IntN(3) {
				run := group(fmt.Sprint("run", c, i, g), state())
				for a := range oneOf(r, 0, 3, 30) {
					id := fmt.Sprint("a", a)
					run.Agents = append(run.Agents, &board.Agent{ID: id, Label: id, State: state(), Preview: s.Preview})
				}
				s.Groups = append(s.Groups, run)
			}
			card.Sessions = append(card.Sessions, s)
		}
		snapshot.Cards = append(snapshot.Cards, card)
	}
	return snapshot
}

func TestAnyInputLeavesAWholeFrameAndACursorThatKeysBringBack(t *testing.T) {
	for seed := range uint64(15) {
		r := rand.New(rand.NewPCG(seed, 0))
		height := 24
		atDesk(t, 40, height, func(d *desk) {
			for range 150 {
				switch r.IntN(8) {
				case 0:
					d.tell(anyBoard(r))
				case 1:
					height = oneOf(r, 1, 3, 4, 8, 9, 24, 50)
					d.tell(tea.WindowSizeMsg{Width: oneOf(r, 3, 24, 40, 140), Height: height})
				case 2:
					d.wheel(oneOf(r, tea.MouseWheelUp, tea.MouseWheelDown), r.IntN(9))
				case 3:
					d.tell(tea.MouseClickMsg{Button: tea.MouseLeft, X: r.IntN(8), Y: r.IntN(height)})
				case 4:
					d.pass(time.Second)
				default:
					d.keys(oneOf(r, "j", "jjjj", "k", "g", "G", "h", "l", "z", "i", "a", "p", "x", "d", "?", "/a1", "tab", "enter", "esc"))
				}
				if frame := *d.frame.Load(); strings.Count(frame, "\n") != height-1 {
					t.Fatalf("seed %d: the frame is not %d lines:\n%s", seed, height, frame)
				}
			}
			d.showSessions(crowd(40)...)
			d.tell(tea.WindowSizeMsg{Width: 40, Height: 24})
			d.pass(time.Minute)
			d.keys(strings.Fields(strings.Repeat("esc ", 9) + "G l G")...)
			d.selects("job-39")
		})
	}
}
