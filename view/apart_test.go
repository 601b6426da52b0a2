package view_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"muster/internal/board"
	"muster/internal/ledger"
	"muster/internal/session"
	"muster/test/stage"
	"muster/view"
)

func alikeCards() []*board.Card {
	var cards []*board.Card
	for _, c := range [][2]string{
		{"shop", "main"}, {"shop/rate-limit", "rate-limit"}, {"shop/fix-login", "fix/login"}, {"shop/export", "csv-v2"},
		{"billing/main", "main"}, {"customer-portal-frontend/search", "worktree-search"},
		{"customer-portal-frontend/translate-every-template", "i18n"}, {"work/clients/notes", ""}, {"play/clients/notes", ""},
	} {
		labelled := card(board.FolderName(c[0]), c[1], newSession(stage.Claude, "", session.Idle, ""))
		labelled.Label = c[0]
		cards = append(cards, labelled)
	}
	return cards
}

func TestPhasesWithOneTitleStayApart(t *testing.T) {
	tasks := make([]*ledger.Task, 3)
	for i, title := range []string{"Review", "Fix", "Review"} {
		member := &ledger.Membership{ID: "loop", Phase: board.Phase{Index: 2 * i, Title: title}}
		tasks[i] = &ledger.Task{Seq: i + 1, Title: fmt.Sprint("step", i), Workflow: member}
	}
	g := ledger.DeriveGroups(nil, tasks)[0].Drawn("ledger")
	g.State = session.Working
	text := frame(view.Screen{Width: 40, Snapshot: board.Snapshot{Cards: shop(session.Working, g)}}, false)
	_, text, _ = strings.Cut(text, "loop")
	order := strings.Join(regexp.MustCompile(`Review|Fix|step\d`).FindAllString(text, -1), " ")
	if order != "Review Fix Review Review step0 Fix step1 Review step2" {
		t.Error(order)
	}
}

func TestMoreCountsTheAgentsOutOfSight(t *testing.T) {
	const total = 18
	for _, state := range []session.State{session.Done, session.Working} {
		g := group("audit", session.Working, "Work")
		for i := range total {
			g.Agents = append(g.Agents, agent("Work", fmt.Sprint("reader-", i), state, 9, 1, "Read it."))
		}
		for height := 12; height < 24; height++ {
			s := view.Screen{Width: 40, Height: height, Cursor: "audit/reader-0", Snapshot: board.Snapshot{Cards: shop(session.Working, g)}}
			text := ansi.Strip(frame(s, false))
			if want := fmt.Sprintf("↓ %d more", total-strings.Count(text, "reader-")); !strings.Contains(text, want) {
				t.Fatalf("want %q:\n%s", want, text)
			}
		}
	}
}
