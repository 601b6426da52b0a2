package view_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"muster/internal/board"
	"muster/internal/session"
	"muster/test/stage"
	"muster/view"
)

func drawn(width int, cursor string, cards ...*board.Card) string {
	return ansi.Strip(frame(view.Screen{Width: width, Cursor: cursor, Snapshot: board.Snapshot{Cards: cards}}, false))
}

// words joins what was wrapped.
func words(screen string) string {
	return strings.Join(strings.Fields(strings.ReplaceAll(screen, "▌", " ")), " ")
}

func TestEndsAreSeenAtAnyWidth(t *testing.T) {
	for width := 24; width < 200; width++ {
		for cursor, want := range map[string]string{
			"":                     "apply -auto-approve",
			"sRoll out the queue":  "terraform apply -auto-approve",
			"sFix refund rounding": "2 tests still fail (TestJPY) and I left refund_test.go. Want me to go on?",
		} {
			if screen := drawn(width, cursor, afterLunch()...); !strings.Contains(words(screen), want) {
				t.Fatalf("no %q at %d columns:\n%s", want, width, screen)
			}
		}
	}
}

func TestSiblingsStayApart(t *testing.T) {
	for _, labels := range [][]string{
		{"audit:checkout/cart", "audit:checkout/coupons", "audit:checkout/fraud", "planner"},
		{"audit:checkout/payment-methods/card", "audit:checkout/payment-methods/bank", "audit:checkout/taxes"},
		{"Review the migration number 1", "Review the migration number 10", "Review the migration number 2"},
		{"review the whole export", "review the whole export again", "review the whole export twice"},
		{"checkTheBillingExportOne", "checkTheBillingExportTwo"},
		{"請求書のエクスポートを確認一", "請求書のエクスポートを確認二"},
	} {
		g := group("g", session.Working, "")
		for _, label := range labels {
			g.Agents = append(g.Agents, agent("", label, session.Done, 9, 1, ""))
		}
		for width := 24; width < 60; width++ {
			screen := drawn(width, "", shop(session.Working, g)...)
			distinct := map[string]bool{}
			for _, row := range regexp.MustCompile(`│ ✓.*`).FindAllString(screen, -1) {
				distinct[row] = true
			}
			if len(distinct) != len(labels) {
				t.Fatalf("rows look alike at %d columns:\n%s", width, screen)
			}
		}
	}
}

func TestQuietBoardsAreShort(t *testing.T) {
	for _, state := range []session.State{session.Idle, session.Working} {
		lone := newSession(stage.Claude, "Tidy", state, "")
		lone.Seat.Window, lone.Context.Tokens = "work:1", 9000
		if screen := drawn(40, lone.ID, card("shop", "", lone)); strings.Count(screen, "▌") != 1 {
			t.Errorf("a lone agent takes more than a line:\n%s", screen)
		}
	}
	const cardAndSession = 2
	if rows := view.Rows(board.Snapshot{Cards: shop(session.Working, checkout())}, view.Layout{Width: 40}); len(rows)-cardAndSession > 16 {
		t.Errorf("eleven agents take %d lines", len(rows)-cardAndSession)
	}
}

func TestSilenceIsSaidOnlyWhenNothingExplainsIt(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*board.Session)
		quiet  bool
	}{
		"silent":          {func(*board.Session) {}, true},
		"recent":          {func(s *board.Session) { s.UpdatedAt = ago(100) }, false},
		"paused":          {func(s *board.Session) { s.Pause.Until = ago(-60) }, false},
		"its agents work": {func(s *board.Session) { s.Groups = []*board.Group{group("g", session.Working, "")} }, false},
		"they just ended": {func(s *board.Session) { s.Groups = []*board.Group{finished()} }, false},
		"done":            {func(s *board.Session) { s.State = session.Done }, false},
	} {
		s := newSession(stage.Claude, "Tidy", session.Working, "Bash make")
		s.UpdatedAt = ago(300)
		c.change(s)
		lone := card("a", "", s)
		for _, screen := range []string{drawn(40, "", lone), drawn(40, s.ID, lone), drawn(120, "", lone)} {
			if strings.Contains(screen, "quiet") != c.quiet {
				t.Errorf("%s:\n%s", name, screen)
			}
		}
	}
}

func TestTheHeaderCountsAsTheSegmentDoes(t *testing.T) {
	cards := append(afterLunch(), card("seen", "", newSession(stage.Claude, "Seen", session.Failed, "")))
	header, _, _ := strings.Cut(drawn(24, "", cards...), "\n")
	segment := regexp.MustCompile(`#\[.*?\]`).ReplaceAllString(view.NewTheme(false).Segment(board.Snapshot{Cards: cards}), "")
	if want := "◆ 1 ● 2 ✗ 1 ✓ 1"; words(header) != want || words(segment) != want {
		t.Errorf("the header is %q, and the segment %q", header, segment)
	}
}

func TestWorkCountsAfterItsParentHasExited(t *testing.T) {
	for state, want := range map[session.State]bool{session.Working: true, session.Done: false} {
		header, _, _ := strings.Cut(drawn(40, "", shop(session.Exited, group("left", state, ""))...), "\n")
		if strings.Contains(header, "● 1") != want {
			t.Errorf("with a group that is %s, the header is %q", state, header)
		}
	}
}

func TestAPhaseStartsOnceUnderTheCursor(t *testing.T) {
	cards := shop(session.Working, running())
	selected := drawn(40, "review-changes/planner", cards...)
	if !strings.Contains(selected, "Four areas") || strings.Count(selected, "├") != strings.Count(drawn(40, "", cards...), "├") {
		t.Error(selected)
	}
}

func TestACountHidesNoTaskThatWasDenied(t *testing.T) {
	g := group("sweep", session.Working, "")
	for i := range 30 {
		g.Agents = append(g.Agents, agent("", fmt.Sprint("task-", i), session.Done, 9, 1, ""))
	}
	g.Agents[12].Denied = 1
	g.Agents[13].Warning = "Look"
	screen := drawn(40, "", shop(session.Working, g)...)
	if !strings.Contains(screen, "task-12 ⊘") || !strings.Contains(screen, "task-13 !") || !strings.Contains(screen, "28 done") {
		t.Error(screen)
	}
}

func TestAStaleCardIsInNoCount(t *testing.T) {
	stale := card("far", "", newSession(stage.Claude, "One", session.Working, ""), newSession(stage.Claude, "Two", session.Blocked, ""))
	stale.Host, stale.Stale = "box", true
	screen := ansi.Strip(frame(view.Screen{Width: 40, Height: 9, Top: 3, Snapshot: board.Snapshot{Cards: []*board.Card{stale}}}, false))
	if !strings.HasPrefix(words(screen), "muster ↑ 2 more") || strings.ContainsAny(screen, "◆●") {
		t.Error(screen)
	}
}

func TestTheSegmentsOwnMarkStartsNoFormat(t *testing.T) {
	got := view.NewTheme(true).Segment(board.Snapshot{Cards: shop(session.Blocked)})
	if got != "#[fg=brightmagenta,bg=black] ## 1 #[default]" {
		t.Error(got)
	}
}

func TestATasksRowGivesOneVerdict(t *testing.T) {
	for _, c := range []struct {
		check     board.CheckState
		conflicts []board.Conflict
		want      string
	}{
		{want: "export/api +3 -1"},
		{check: board.CheckPassed, want: "export/api +3 -1 ✓ check"},
		{check: board.CheckFailed, want: "export/api +3 -1 ✗ check"},
		{check: board.CheckPassed, conflicts: []board.Conflict{{With: "cli", Sibling: true}}, want: "export/api +3 -1 ! conflicts: cli"},
		{check: board.CheckPassed, conflicts: []board.Conflict{{With: "main"}}, want: "export/api +3 -1 ✗ conflicts: main"},
	} {
		task := agent("", "api", session.Done, 9, 1, "")
		task.Branch, task.Insertions, task.Deletions, task.Check = "export/api", 3, 1, c.check
		cards := shop(session.Working, group("g", session.Working, "", task))
		cards[0].TaskConflicts = map[string][]board.Conflict{task.Branch: c.conflicts}
		screen := drawn(60, "", cards...)
		if got := strings.TrimSpace(regexp.MustCompile(`export/api.*`).FindString(screen)); got != c.want {
			t.Errorf("the row ends %q, want %q:\n%s", got, c.want, screen)
		}
	}
}
