package model_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/exp/golden"

	"muster/internal/board"
	"muster/internal/session"
	"muster/model"
)

// lander takes a second to plan, and notes what it is asked to do.
type lander struct {
	model.Lander
	done []board.Way
}

func (*lander) Plan(board.Landing) (board.Plan, error) {
	time.Sleep(time.Second)
	steps := []string{"Commit csv.go.", "Merge 3 commits into main, changing 4 files.", "Close its window."}
	return board.Plan{Steps: steps, Notes: []string{"Not committed: id_rsa (named like a secret)."}}, nil
}

func (l *lander) Tidy(order board.Landing) (string, error) {
	l.done = append(l.done, order.Way)
	return "Removed.", nil
}

func cardsOfEachVerdict() board.Snapshot {
	var b board.Snapshot
	add := func(name string, check board.CheckState, pull *board.PullRequest, conflicts ...board.Conflict) {
		s := newSession(name, "%1")
		s.State = session.Done
		facts := &board.GitFacts{Ahead: 2, Insertions: 120, Deletions: 14, Conflicts: conflicts, Landed: name == "tax", OnBranch: true}
		card := &board.Card{Name: name, Label: "shop/" + name, Repository: "shop", Git: facts, PullRequest: pull,
			Sessions: []*board.Session{s}}
		if check != "" {
			card.Check = &board.Check{State: check, Command: "npm test"}
		}
		b.Cards = append(b.Cards, card)
	}
	runs := []board.CheckRun{{Name: "unit", State: board.CheckPassed}, {Name: "lint", State: board.CheckFailed}}
	pull := &board.PullRequest{Number: 212, URL: "https://github.com/you/shop/pull/212", State: board.PullOpen, Runs: runs}
	add("orders", board.CheckPassed, pull, board.Conflict{With: "export", Files: []string{"csv.go"}, Sibling: true})
	add("refunds", board.CheckPassed, nil)
	add("export", "", nil, board.Conflict{With: "main", Files: []string{"csv.go"}})
	add("limits", "", pull)
	add("search", board.CheckFailed, nil)
	add("login", board.CheckRunning, nil)
	add("tax", "", nil)
	add("docs", "", nil)
	b.Version = board.Version
	return b
}

func TestNothingIsRemovedBeforeItsPlanIsShown(t *testing.T) {
	atDesk(t, 40, 20, func(d *desk) {
		l := &lander{}
		d.Lander = l
		d.tell(cardsOfEachVerdict())
		for want := range 2 {
			d.keys("X", "enter")
			d.pass(2 * time.Second)
			if len(l.done) != want {
				t.Errorf("it did %v", l.done)
			}
		}
	})
}

func TestTheFilterKnowsVerdicts(t *testing.T) {
	for words, want := range map[string]int{"conflicts": 2, "failed": 2, "ready": 1, "landed": 1, "#212": 2} {
		atDesk(t, 40, 30, func(d *desk) {
			d.tell(cardsOfEachVerdict())
			d.keys("/", words)
			if frame := *d.frame.Load(); strings.Count(frame, "shop/") != want {
				t.Errorf("%s finds\n%s", words, frame)
			}
		})
	}
}

func TestFormsThatLand(t *testing.T) {
	t.Chdir("..")
	for _, width := range []int{24, 40, 120} {
		t.Run(fmt.Sprint(width), func(t *testing.T) {
			var frames string
			atDesk(t, width, 30, func(d *desk) {
				d.Lander = &lander{}
				d.tell(cardsOfEachVerdict())
				for _, key := range []string{"p", "L"} {
					d.keys(key)
					d.pass(time.Second)
					frames += *d.frame.Load() + "\n"
				}
			})
			golden.RequireEqual(t, frames)
		})
	}
}
