package view_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/exp/golden"

	"muster/internal/board"
	"muster/internal/session"
	"muster/test/stage"
	"muster/view"
)

func screens() map[string]view.Screen {
	degraded := group("nightly", session.Unknown, "")
	degraded.Note = "unfamiliar journal format"
	cutOff := group("migrate", session.Stopped, "Scan Convert",
		agent("Scan", "scan", session.Done, 400, 390, ""),
		agent("Convert", "convert", session.Stopped, 390, 40, ""))
	delegating := newSession(stage.Claude, "Find the leak", session.Working, "Agent Find callers")
	delegating.Subagents = []*board.Agent{
		agent("", "Find callers", session.Working, 12, 1, "Grep Open("),
		agent("", "Find tests", session.Done, 12, 3, "Two."),
	}
	overview := append(shop(session.Working, finished(), running()),
		card("shop-billing", "billing-v2",
			newSession(stage.Claude, "Migrate the invoices", session.Blocked, "Allow: rm -rf build/"), delegating),
		card("notes", "", newSession(stage.Claude, "", session.Idle, "")))
	on := func(width int, cards []*board.Card) view.Screen {
		return view.Screen{Width: width, Snapshot: board.Snapshot{Version: board.Version, Cards: cards}}
	}
	scrolled := on(40, overview)
	scrolled.Height = 12
	scrolled.Top = 5
	scrolled.Cursor = "review-changes/planner"
	filtered := on(40, overview)
	filtered.Filter = "Shop failed"
	connected := shop(session.Working, finished())
	connected[0].Host = "buildbox"
	unreachable := shop(session.Blocked)
	unreachable[0].Host = "laptop"
	unreachable[0].Stale = true
	away := on(40, slices.Concat(shop(session.Done), connected, unreachable))
	away.Snapshot.Notices = []string{"laptop: connect to host laptop port 22: Connection refused"}
	team := newSession(stage.Claude, "Refactor payments", session.Blocked, "Allow: touch pay_test.go")
	team.Subagents = []*board.Agent{
		agent("", "Plan refactor", session.Working, 90, 20, "Waiting for the callers."),
		agent("", "Find callers", session.Blocked, 60, 1, "Allow: touch pay_test.go"),
		agent("", "Find tests", session.Done, 60, 30, "Two."),
		agent("", "researcher", session.Done, 200, 100, "Sent my notes."),
	}
	team.Subagents[1].Parent = team.Subagents[0].ID
	team.Subagents[2].Parent = team.Subagents[0].ID
	selected := func(width int, id string) view.Screen {
		s := on(width, afterLunch())
		s.Cursor = id
		return s
	}
	return map[string]view.Screen{
		"away-24":    selected(24, "sFix refund rounding"),
		"away-40":    selected(40, "sFix refund rounding"),
		"away-120":   selected(120, "sFix refund rounding"),
		"request-24": selected(24, "sRoll out the queue"),
		"request-40": selected(40, "sRoll out the queue"),
		"nested":     on(40, []*board.Card{card("shop", "main", team)}),
		"filtered":   filtered,
		"remote":     away,
		"running":    on(40, shop(session.Working, running())),
		"finished":   on(40, shop(session.Done, finished())),
		"overview":   on(120, overview),
		"providers": on(40, append(shop(session.Working, running()), card("shop-billing", "billing-v2",
			newSession(stage.Codex, "Migrate the invoices", session.Blocked, "Allow: rm -rf build/"),
			newSession(stage.Codex, "Bump the SDK", session.Done, ""),
			newSession(stage.OpenCode, "Write the changelog", session.Working, ""),
			newSession(stage.OpenCode, "Fix the linter", session.Failed, "rate limited")))),
		"delegated":      on(40, shop(session.Working, delegated(session.Working, ""))),
		"waiting":        on(40, shop(session.Waiting, delegated(session.Waiting, "CSV or XLSX?"))),
		"feature":        on(40, shop(session.Working, feature(session.Working))),
		"feature-24":     on(24, shop(session.Working, feature(session.Working))),
		"feature-wide":   on(120, shop(session.Working, feature(session.Working))),
		"feature-folded": on(40, shop(session.Done, feature(session.Done))),
		"waiting-exited": on(40, shop(session.Exited, delegated(session.Waiting, "CSV or XLSX?"))),
		"medium":         on(64, overview),
		"scrolled":       scrolled,
		"cards-24":       on(24, alikeCards()),
		"cards-40":       on(40, alikeCards()),
		"long-20":        on(20, long()),
		"long-28":        on(28, long()),
		"long-40":        on(40, long()),
		"lone":           on(40, shop(session.Working)),
		"degraded":       on(40, shop(session.Working, degraded)),
		"exited":         on(40, shop(session.Exited, cutOff)),
		"many":           on(40, shop(session.Working, many())),
		"empty":          on(40, nil),
	}
}

func frame(s view.Screen, ascii bool) string {
	s.Now = ago(0)
	s.Rows = view.Rows(s.Snapshot, view.Layout{Width: s.Width, Height: s.Height, Filter: s.Filter})
	return view.NewTheme(ascii, "claude-").Frame(s)
}

// TestScreens compares with testdata/TestScreens at the top of the module. -update rewrites them.
func TestScreens(t *testing.T) {
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(filepath.Dir(dir))
	all := screens()
	for _, width := range []int{24, 40} {
		cards := afterLunch()
		cards[0].Sessions = append(cards[0].Sessions, newSession(stage.Codex, "Add the export", session.Working, "Bash go test ./export"))
		all[fmt.Sprint("spare-", width)] = view.Screen{Width: width, Height: 50, Snapshot: board.Snapshot{Cards: cards}}
	}
	for name, s := range all {
		t.Run(name, func(t *testing.T) { golden.RequireEqual(t, ansi.Strip(frame(s, false))+"\n") })
	}
	t.Run("ascii", func(t *testing.T) { golden.RequireEqual(t, ansi.Strip(frame(screens()["running"], true))+"\n") })
	t.Run("colours", func(t *testing.T) {
		golden.RequireEqual(t, strings.ReplaceAll(frame(screens()["running"], false), "\x1b", "␛")+"\n")
	})
}

func TestASCIIIsASCII(t *testing.T) {
	for name, s := range screens() {
		if strings.HasPrefix(name, "long") {
			continue // Their agents' own texts are not ASCII.
		}
		if text := frame(s, true); strings.ContainsFunc(text, func(r rune) bool { return r > '~' }) {
			t.Errorf("%s:\n%s", name, text)
		}
	}
}

func TestTheCurrentPhaseSurvivesAnyWidth(t *testing.T) {
	for width := 20; width < 130; width++ {
		for _, phase := range []string{"Gather", "Weigh", "Decide", "Publish"} {
			g := group("x", session.Working, "Gather Weigh Decide Publish", agent(phase, "a", session.Working, 1, 1, ""))
			text := frame(view.Screen{Width: width, Snapshot: board.Snapshot{Cards: shop(session.Working, g)}}, false)
			if !strings.Contains(text, "\x1b[1m"+phase) {
				t.Fatalf("%s does not stand out at %d columns:\n%s", phase, width, text)
			}
		}
	}
}

func TestOnlyYoungWorkCountsSeconds(t *testing.T) {
	asking := group("asks", session.Blocked, "", agent("", "asker", session.Blocked, 5, 1, "Allow: make"))
	asking.StartedAt = ago(10)
	for _, c := range []struct {
		group *board.Group
		want  time.Duration
	}{{running(), time.Second}, {asking, time.Second}, {finished(), 20 * time.Second}} {
		rows := view.Rows(board.Snapshot{Cards: shop(c.group.State, c.group)}, view.Layout{Width: 40})
		if got := view.RedrawInterval(rows, ago(0)); got != c.want {
			t.Errorf("the interval for %s is %v, want %v", c.group.Name, got, c.want)
		}
	}
}
