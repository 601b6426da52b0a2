package view_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"charm.land/bubbles/v2/key"
	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"muster/internal/board"
	"muster/internal/stage"
	"muster/view"
)

func anyText() *rapid.Generator[string] {
	pieces := append(stage.Hostile(), "a", "long-word-without-a-break", " ", "探索", "🔎", "👨‍👩‍👧", "👍🏽", "e\u0301", "\u0301", "🇩🇪", "\u200d")
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 8), func(parts []string) string { return strings.Join(parts, "") })
}

func anySnapshot(t *rapid.T) board.Snapshot {
	text := func() string { return anyText().Draw(t, "text") }
	upTo := func(n int) int { return rapid.IntRange(0, n).Draw(t, "n") }
	state := func() board.State {
		return rapid.SampledFrom([]board.State{
			board.Blocked, board.Waiting, board.Working, board.Queued, board.Failed, board.Stopped, board.Done, board.Idle, board.Exited, board.Unknown,
		}).Draw(t, "state")
	}
	agents := func(n int, phases []board.Phase) (all []*board.Agent) {
		for i := range upTo(n) {
			a := agent("", text(), state(), upTo(1e8), upTo(1e8), text())
			a.ID, a.Model, a.Tokens, a.Attempt, a.Task = fmt.Sprint(i), text(), upTo(1<<40), upTo(999), []string{"", "t"}[upTo(1)]
			if len(phases) > 0 {
				a.Phase = phases[upTo(len(phases)-1)].Title
			}
			all = append(all, a)
		}
		return all
	}
	b := board.Snapshot{Version: board.Version, Notices: rapid.SliceOfN(anyText(), 0, 4).Draw(t, "notices")}
	for range upTo(2) {
		s := session(board.OpenCode, text(), state(), text())
		s.Subagents = agents(2, nil)
		for range upTo(2) {
			w := group(text(), state(), "")
			for i := range upTo(5) {
				w.Phases = append(w.Phases, board.Phase{Index: i, Title: text()})
			}
			w.Note, w.Progress, w.Agents = text(), text(), agents(25, w.Phases)
			s.Groups = append(s.Groups, w)
		}
		c := card(text(), text(), s)
		c.Host, c.Stale, b.Cards = text(), upTo(1) == 1, append(b.Cards, c)
	}
	return b
}

func TestAnyFrameFitsAndIsHarmless(t *testing.T) {
	stage.Seed(t)
	ownStyles := regexp.MustCompile("\x1b\\[(1|2|(1;)?3[1-6])?m")
	rapid.Check(t, func(t *rapid.T) {
		s := view.Screen{Snapshot: anySnapshot(t), Now: ago(0), Message: anyText().Draw(t, "message"), Memo: &view.Memo{}}
		s.Hints = []key.Binding{key.NewBinding(key.WithHelp("?", "help"))}
		theme := view.NewTheme(rapid.Bool().Draw(t, "ascii"))
		for range 8 {
			s.Width, s.Height = rapid.IntRange(1, 200).Draw(t, "width"), rapid.IntRange(1, 60).Draw(t, "height")
			s.Rows, s.Help = view.Rows(s.Snapshot, view.Layout{Width: s.Width}), nil
			if s.Top = rapid.IntRange(0, len(s.Rows)).Draw(t, "top"); s.Top < len(s.Rows) {
				s.Cursor = s.Rows[s.Top].ID
			} else if s.Top > 0 {
				s.Help = s.Hints
			}
			text, fresh := theme.Frame(s), s
			if fresh.Memo = nil; text != theme.Frame(fresh) {
				t.Fatalf("the memo changed the frame:\n%s", text)
			}
			lines := strings.Split(ownStyles.ReplaceAllString(text, ""), "\n")
			for _, line := range lines {
				// Terminals measure by graphemes or by code points, and the row must fit by both.
				if len(lines) != s.Height || max(ansi.StringWidth(line), ansi.StringWidthWc(line)) > s.Width || stage.Harmful(line) != "" {
					t.Fatalf("%d lines, and %q (%s)", len(lines), line, stage.Harmful(line))
				}
			}
		}
		if harm := stage.Harmful(strings.ReplaceAll(view.Summary(s.Snapshot), "\n", "")); harm != "" {
			t.Fatalf("the summary holds %s", harm)
		}
		if segment := theme.Segment(s.Snapshot); !regexp.MustCompile(`^(#\[fg=\w+\]\S+ \d+#\[default\] ?)*$`).MatchString(segment) {
			t.Fatalf("the segment is %q", segment)
		}
	})
}

func TestAThousandAgentsAreAFewRows(t *testing.T) {
	w := group("sweep", board.Working, "Scan")
	for i := range 1000 {
		w.Agents = append(w.Agents, agent("Scan", fmt.Sprint(i), []board.State{board.Done, board.Working}[i/990], 1, 1, ""))
	}
	if rows := view.Rows(board.Snapshot{Cards: shop(board.Working, w)}, view.Layout{Width: 40}); len(rows) != 26 {
		t.Errorf("%d rows, want a card, a session, a group of three lines, a count and ten agents of two", len(rows))
	}
}
