package view_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/exp/golden"

	"muster/internal/board"
	"muster/view"
)

func ago(seconds int) time.Time { return time.Unix(1_800_000_000-int64(seconds), 0) }

func agent(phase, label string, state board.State, from, to int, preview string) *board.Agent {
	return &board.Agent{
		ID: label, Label: label, Phase: phase, State: state, Attempt: 1, Provider: board.Claude, Model: "claude-opus-5-6",
		Tokens: 14_411, Preview: preview, StartedAt: ago(from), UpdatedAt: ago(to),
	}
}

func group(name string, state board.State, phases string, agents ...*board.Agent) *board.Group {
	w := &board.Group{ID: name, Source: "claude", Name: name, State: state, StartedAt: ago(400), UpdatedAt: ago(40), Agents: agents}
	for i, title := range strings.Fields(phases) {
		w.Phases = append(w.Phases, board.Phase{Index: i, Title: title})
	}
	return w
}

func session(provider board.Provider, title string, state board.State, preview string, groups ...*board.Group) *board.Session {
	return &board.Session{ID: "s" + title, Provider: provider, Title: title, State: state, Preview: preview, Since: ago(420), Groups: groups}
}

func card(name, branch string, sessions ...*board.Session) *board.Card {
	return &board.Card{Name: name, Branch: branch, Sessions: sessions}
}

func shop(state board.State, groups ...*board.Group) []*board.Card {
	return []*board.Card{card("shop", "main", session(board.Claude, "Review the billing export", state, "Launched.", groups...))}
}

func running() *board.Group {
	retried := agent("Review", "review:tests", board.Working, 38, 1, "Bash go test ./...")
	retried.Attempt = 2
	return group("review-changes", board.Working, "Plan Review Synthesis",
		agent("Plan", "planner", board.Done, 400, 396, "Four areas."),
		agent("Review", "review:security", board.Done, 390, 378, "Nothing found."),
		agent("Review", "review:docs", board.Failed, 390, 380, "API Error: 529"),
		agent("Review", "review:style", board.Working, 390, 250, "Read src/export/csv.go"),
		retried)
}

func finished() *board.Group {
	return group("deep-research", board.Done, "Search Report",
		agent("Search", "sources", board.Done, 400, 300, "Nine."), agent("Report", "report", board.Done, 300, 40, "Written."))
}

func delegated(state board.State, progress string) *board.Group {
	w := group("Billing export", state, "Design Build Review",
		agent("Design", "analyst", board.Done, 400, 300, "Three formats."), agent("Design", "architect with a long title", board.Done, 400, 280, "One package."))
	if state == board.Working {
		w.Agents = append(w.Agents, agent("Build", "executor", board.Working, 50, 1, "Bash go test ./..."), agent("Build", "docs", board.Queued, 0, 0, ""))
		w.Agents[2].Provider, w.Agents[2].Model = board.Codex, "gpt-6.1-sol"
		w.Agents[3].Provider, w.Agents[3].Model, w.Agents[3].StartedAt = board.OpenCode, "moonshot/kimi-k3", time.Time{}
	}
	for _, a := range w.Agents {
		a.Task = a.ID
	}
	w.Source, w.Progress = board.SourceDelegated, progress
	return w
}

func long() []*board.Card {
	return []*board.Card{card("請求書エクスポート-very-long-worktree", "feature/請求書-export-v2",
		session(board.Claude, "請求書のエクスポートを確認してください", board.Working, "",
			group("an-extraordinarily-long-workflow-name", board.Working, "調査 Implementation 検証とレビュー Release",
				agent("調査", "探索 🔎 すべてのファイルを調べる", board.Done, 90, 30, ""),
				agent("検証とレビュー", "a label that goes on and on, well past any pane", board.Working, 20, 1, "Read ドキュメント/設計/請求書.md"),
				agent("検証とレビュー", "👨‍👩‍👧 family ⚠️ 👍🏽", board.Blocked, 20, 1, "Allow: rm -rf 出力"))))}
}

func many() *board.Group {
	w := group("sweep", board.Working, "Scan Fix")
	for i := range 120 {
		phase, state := "Scan", board.Done
		if i >= 60 {
			phase = "Fix"
		}
		switch {
		case i == 17:
			state = board.Failed
		case i == 100 || i > 116:
			state = board.Working
		}
		w.Agents = append(w.Agents, agent(phase, fmt.Sprint("file-", i+1), state, 30, 10, "Edit main.go"))
	}
	return w
}

func screens() map[string]view.Screen {
	degraded := group("nightly", board.Unknown, "")
	degraded.Note = "unfamiliar journal format"
	cutOff := group("migrate", board.Stopped, "Scan Convert", agent("Scan", "scan", board.Done, 400, 390, ""), agent("Convert", "convert", board.Stopped, 390, 40, ""))
	delegating := session(board.Claude, "Find the leak", board.Working, "Agent Find callers")
	delegating.Subagents = []*board.Agent{agent("", "Find callers", board.Working, 12, 1, "Grep Open("), agent("", "Find tests", board.Done, 12, 3, "Two.")}
	overview := append(shop(board.Working, finished(), running()),
		card("shop-billing", "billing-v2", session(board.Claude, "Migrate the invoices", board.Blocked, "Allow: rm -rf build/"), delegating),
		card("notes", "", session(board.Claude, "", board.Idle, "")))
	on := func(width int, cards []*board.Card) view.Screen {
		return view.Screen{Width: width, Snapshot: board.Snapshot{Version: board.Version, Cards: cards}}
	}
	scrolled := on(40, overview)
	scrolled.Height, scrolled.Top, scrolled.Cursor = 12, 5, "review-changes/planner"
	filtered, away := on(40, overview), on(40, append(shop(board.Done), shop(board.Working, finished())[0], shop(board.Blocked)[0]))
	filtered.Filter = "Shop failed"
	away.Snapshot.Cards[1].Host, away.Snapshot.Cards[2].Host, away.Snapshot.Cards[2].Stale = "buildbox", "laptop", true
	away.Snapshot.Notices = []string{"laptop: connect to host laptop port 22: Connection refused"}
	return map[string]view.Screen{
		"filtered": filtered,
		"remote":   away,
		"running":  on(40, shop(board.Working, running())),
		"finished": on(40, shop(board.Done, finished())),
		"overview": on(120, overview),
		"providers": on(40, append(shop(board.Working, running()), card("shop-billing", "billing-v2",
			session(board.Codex, "Migrate the invoices", board.Blocked, "Allow: rm -rf build/"), session(board.Codex, "Bump the SDK", board.Done, ""),
			session(board.OpenCode, "Write the changelog", board.Working, ""), session(board.OpenCode, "Fix the linter", board.Failed, "rate limited")))),
		"delegated": on(40, shop(board.Working, delegated(board.Working, ""))),
		"waiting":   on(40, shop(board.Waiting, delegated(board.Waiting, "CSV or XLSX?"))),
		"medium":    on(64, overview),
		"scrolled":  scrolled,
		"long-20":   on(20, long()),
		"long-28":   on(28, long()),
		"long-40":   on(40, long()),
		"lone":      on(40, shop(board.Working)),
		"degraded":  on(40, shop(board.Working, degraded)),
		"exited":    on(40, shop(board.Exited, cutOff)),
		"many":      on(40, shop(board.Working, many())),
		"empty":     on(40, nil),
	}
}

func frame(s view.Screen, ascii bool) string {
	s.Now, s.Rows = ago(0), view.Rows(s.Snapshot, view.Layout{Width: s.Width, Filter: s.Filter})
	return view.NewTheme(ascii).Frame(s)
}

// TestScreens compares with testdata/TestScreens at the top of the module. -update rewrites them.
func TestScreens(t *testing.T) {
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(filepath.Dir(dir))
	for name, s := range screens() {
		t.Run(name, func(t *testing.T) { golden.RequireEqual(t, ansi.Strip(frame(s, false))+"\n") })
	}
	t.Run("ascii", func(t *testing.T) { golden.RequireEqual(t, ansi.Strip(frame(screens()["running"], true))+"\n") })
	t.Run("colours", func(t *testing.T) {
		golden.RequireEqual(t, strings.ReplaceAll(frame(screens()["running"], false), "\x1b", "␛")+"\n")
	})
}

func TestASCIIIsASCII(t *testing.T) {
	for name, s := range screens() {
		if text := frame(s, true); !strings.HasPrefix(name, "long") && strings.ContainsFunc(text, func(r rune) bool { return r > '~' }) {
			t.Errorf("%s:\n%s", name, text)
		}
	}
}

func TestTheCurrentPhaseSurvivesAnyWidth(t *testing.T) {
	for width := 20; width < 130; width++ {
		for _, phase := range []string{"Gather", "Weigh", "Decide", "Publish"} {
			w := group("x", board.Working, "Gather Weigh Decide Publish", agent(phase, "a", board.Working, 1, 1, ""))
			text := frame(view.Screen{Width: width, Snapshot: board.Snapshot{Cards: shop(board.Working, w)}}, false)
			if !strings.Contains(text, "\x1b[1;33m"+phase) {
				t.Fatalf("%s does not stand out at %d columns:\n%s", phase, width, text)
			}
		}
	}
}

func TestOnlyYoungWorkCountsSeconds(t *testing.T) {
	for want, cards := range map[time.Duration][]*board.Card{
		time.Second: shop(board.Working, running()), 20 * time.Second: shop(board.Done, finished()),
	} {
		if got := view.Pace(view.Rows(board.Snapshot{Cards: cards}, view.Layout{Width: 40}), ago(0)); got != want {
			t.Errorf("pace is %v, want %v", got, want)
		}
	}
}
