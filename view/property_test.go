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
	"muster/internal/session"
	"muster/test/stage"
	"muster/view"
)

func anyText() *rapid.Generator[string] {
	awkward := []string{"a", "long-word-without-a-break", " ", "探索", "🔎", "👨‍👩‍👧", "👍🏽", "e\u0301", "\u0301", "🇩🇪", "\u200d"}
	pieces := rapid.SampledFrom(append(stage.Hostile(), awkward...))
	return rapid.Map(rapid.SliceOfN(pieces, 0, 8), func(parts []string) string { return strings.Join(parts, "") })
}

// random draws the parts of a board.
type random struct{ t *rapid.T }

func (r random) text() string   { return anyText().Draw(r.t, "text") }
func (r random) upTo(n int) int { return rapid.IntRange(0, n).Draw(r.t, "number") }
func (r random) flip() bool     { return rapid.Bool().Draw(r.t, "flip") }

func (r random) state() session.State {
	return rapid.SampledFrom([]session.State{
		session.Blocked, session.Waiting, session.Working, session.Queued, session.Failed,
		session.Stopped, session.Done, session.Idle, session.Exited, session.Unknown,
	}).Draw(r.t, "state")
}

func (r random) agents(most int, phases []board.Phase) []*board.Agent {
	var agents []*board.Agent
	for i := range r.upTo(most) {
		a := agent("", r.text(), r.state(), r.upTo(1e8), r.upTo(1e8), r.text())
		a.ID = fmt.Sprint(i)
		a.Model = r.text()
		a.Tokens = r.upTo(1 << 40)
		a.Attempt = r.upTo(999)
		if r.flip() {
			a.Task = "t"
		}
		if len(phases) > 0 {
			a.Phase = phases[r.upTo(len(phases)-1)].Title
		}
		agents = append(agents, a)
	}
	return agents
}

func (r random) group() *board.Group {
	g := group(r.text(), r.state(), "")
	for i := range r.upTo(5) {
		g.Phases = append(g.Phases, board.Phase{Index: i, Title: r.text()})
	}
	g.Note = r.text()
	g.Progress = r.text()
	g.Agents = r.agents(25, g.Phases)
	return g
}

func (r random) snapshot() board.Snapshot {
	snapshot := board.Snapshot{Version: board.Version, Notices: rapid.SliceOfN(anyText(), 0, 4).Draw(r.t, "notices")}
	for range r.upTo(2) {
		s := newSession(stage.OpenCode, r.text(), r.state(), r.text())
		s.Seat = board.Seat{Window: r.text(), Name: r.text(), Here: r.flip()}
		s.Note, s.Unseen, s.Returned, s.UpdatedAt = r.text(), r.flip(), r.flip(), ago(r.upTo(400))
		s.Context = session.Context{Tokens: r.upTo(1 << 40), Window: r.upTo(1e6)}
		s.Usage = session.Usage{Tokens: r.upTo(1 << 40), CostUSD: float64(r.upTo(1e9)) / 1e3}
		s.RateLimits = []session.RateLimit{{Window: r.text(), UsedPercent: float64(r.upTo(200))}}
		s.Subagents = r.agents(2, nil)
		for range r.upTo(2) {
			s.Groups = append(s.Groups, r.group())
		}
		c := card(r.text(), r.text(), s)
		c.Host = r.text()
		c.Stale = r.flip()
		c.Git = &board.GitFacts{Ahead: r.upTo(1e6), Behind: r.upTo(9), Insertions: r.upTo(1e9), Untracked: r.upTo(9)}
		snapshot.Cards = append(snapshot.Cards, c)
	}
	return snapshot
}

func TestAnyFrameFitsAndIsHarmless(t *testing.T) {
	stage.Seed(t)
	ownStyles := regexp.MustCompile("\x1b\\[(1|2|(1;)?3[1-6])?m")
	onlyCounts := regexp.MustCompile(`^(#\[fg=\w+,bg=black\] \S+ \d+ #\[default\])*$`)
	rapid.Check(t, func(t *rapid.T) {
		r := random{t}
		theme := view.NewTheme(r.flip())
		s := view.Screen{Snapshot: r.snapshot(), Now: ago(0), Message: r.text(), Cache: &view.RowCache{}}
		s.Hints = []key.Binding{key.NewBinding(key.WithHelp("↵", "focus")), key.NewBinding(key.WithHelp("?", "help"))}
		for range 8 {
			s.Width = 1 + r.upTo(199)
			s.Height = 1 + r.upTo(59)
			folds := view.Folds{}
			for _, c := range s.Snapshot.Cards {
				folds[view.CardID(c)] = r.upTo(3) < 3
			}
			s.Rows = view.Rows(s.Snapshot, view.Layout{Width: s.Width, Folds: folds})
			s.Top = r.upTo(len(s.Rows))
			s.Page = nil
			if s.Top < len(s.Rows) {
				s.Cursor = s.Rows[s.Top].ID
			} else if s.Top > 0 {
				s.Page = &view.Page{Lines: strings.Split(theme.Help([]view.KeyGroup{{Title: "Keys", Keys: s.Hints}}, s.Width), "\n"),
					Above: s.Top}
			}
			text := theme.Frame(s)
			uncached := s
			uncached.Cache = nil
			if text != theme.Frame(uncached) {
				t.Fatalf("the cache changed the frame:\n%s", text)
			}
			requireFitsAndIsHarmless(t, ownStyles.ReplaceAllString(text, ""), s)
		}
		if harm := stage.Harmful(strings.ReplaceAll(view.Summary(s.Snapshot), "\n", "")); harm != "" {
			t.Fatalf("the summary holds %s", harm)
		}
		if segment := theme.Segment(s.Snapshot); !onlyCounts.MatchString(segment) {
			t.Fatalf("the segment is %q", segment)
		}
	})
}

func requireFitsAndIsHarmless(t *rapid.T, text string, s view.Screen) {
	lines := strings.Split(text, "\n")
	if len(lines) != s.Height {
		t.Fatalf("%d lines, want %d", len(lines), s.Height)
	}
	for _, line := range lines {
		// Terminals measure by graphemes or by code points, and the row must fit by both.
		if max(ansi.StringWidth(line), ansi.StringWidthWc(line)) > s.Width {
			t.Fatalf("%q is wider than %d", line, s.Width)
		}
		if harm := stage.Harmful(line); harm != "" {
			t.Fatalf("%q holds %s", line, harm)
		}
	}
}

func TestAThousandAgentsAreAFewRows(t *testing.T) {
	g := group("sweep", session.Working, "Scan")
	for i := range 1000 {
		state := session.Done
		if i >= 990 {
			state = session.Working
		}
		g.Agents = append(g.Agents, agent("Scan", fmt.Sprint(i), state, 1, 1, ""))
	}
	if rows := view.Rows(board.Snapshot{Cards: shop(session.Working, g)}, view.Layout{Width: 40}); len(rows) != 25 {
		t.Errorf("%d rows, want a card, a session, a group of two lines, a count and ten agents of two", len(rows))
	}
}

func TestALongMessageKeepsItsEndInASidebar(t *testing.T) {
	s := view.Screen{Width: 40, Height: 30, Message: strings.Repeat("It went wrong. ", 18) + "Retry."}
	if frame := view.NewTheme(false).Frame(s); !strings.Contains(frame, "Retry.") {
		t.Errorf("the frame is\n%s", frame)
	}
}
