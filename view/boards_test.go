package view_test

import (
	"fmt"
	"strings"
	"time"

	"muster/internal/board"
	"muster/internal/session"
	"muster/internal/text"
	"muster/test/stage"
)

func ago(seconds int) time.Time { return time.Unix(1_800_000_000-int64(seconds), 0) }

func agent(phase, label string, state session.State, from, to int, preview string) *board.Agent {
	return &board.Agent{
		ID: label, Label: label, Phase: phase, State: state, Attempt: 1, Provider: stage.Claude, Model: "claude-opus-5-6",
		Tokens: 14_411, Preview: preview, StartedAt: ago(from), UpdatedAt: ago(to),
	}
}

func group(name string, state session.State, phases string, agents ...*board.Agent) *board.Group {
	g := &board.Group{ID: name, Source: "claude", Name: name, State: state, StartedAt: ago(400), UpdatedAt: ago(40), Agents: agents}
	for i, title := range strings.Fields(phases) {
		g.Phases = append(g.Phases, board.Phase{Index: i, Title: title})
	}
	return g
}

func newSession(provider session.Provider, title string, state session.State, preview string, groups ...*board.Group) *board.Session {
	return &board.Session{
		ID: "s" + title, Provider: provider, Title: title, State: state, Preview: preview, Since: ago(420), Groups: groups,
	}
}

func card(name, branch string, sessions ...*board.Session) *board.Card {
	return &board.Card{Name: name, Branch: branch, Sessions: sessions}
}

func shop(state session.State, groups ...*board.Group) []*board.Card {
	return []*board.Card{card("shop", "main", newSession(stage.Claude, "Review the billing export", state, "Launched.", groups...))}
}

func running() *board.Group {
	retried := agent("Review", "review:tests", session.Working, 38, 1, "Bash go test ./...")
	retried.Attempt = 2
	return group("review-changes", session.Working, "Plan Review Synthesis",
		agent("Plan", "planner", session.Done, 400, 396, "Four areas."),
		agent("Review", "review:security", session.Done, 390, 378, "Nothing found."),
		agent("Review", "review:docs", session.Failed, 390, 380, "API Error: 529"),
		agent("Review", "review:style", session.Working, 390, 250, "Read src/export/csv.go"),
		retried)
}

func finished() *board.Group {
	return group("deep-research", session.Done, "Search Report",
		agent("Search", "sources", session.Done, 400, 300, "Nine."), agent("Report", "report", session.Done, 300, 40, "Written."))
}

func delegated(state session.State, progress string) *board.Group {
	g := group("Billing export", state, "Design Build Review",
		agent("Design", "analyst", session.Done, 400, 300, "Three formats."),
		agent("Design", "architect with a long title", session.Done, 400, 280, "One package."))
	if state == session.Working {
		executor := agent("Build", "executor", session.Working, 50, 1, "Bash go test ./...")
		executor.Provider = stage.Codex
		executor.Model = "gpt-6.1-sol"
		docs := agent("Build", "docs", session.Queued, 0, 0, "")
		docs.Provider = stage.OpenCode
		docs.Model = "moonshot/kimi-k3"
		docs.StartedAt = time.Time{}
		g.Agents = append(g.Agents, executor, docs)
	}
	for _, a := range g.Agents {
		a.Task = a.ID
	}
	g.Source = board.SourceDelegated
	g.Progress = progress
	return g
}

// feature has work on branches, a denial, and while it works an earlier attempt that still runs.
func feature(state session.State) *board.Group {
	api := agent("Build", "api", session.Done, 400, 300, "Added the endpoint.")
	api.Branch, api.Insertions, api.Deletions = "muster/export/api", 120, 8
	review := agent("Review", "api review", session.Done, 200, 100, "I could not run the tests.")
	review.Denied = 2
	g := group("Billing export", state, "Build Review", api, review)
	if state == session.Working {
		first := agent("Build", "docs", session.Working, 300, 2, "Read docs/export.md")
		first.ID, first.Replaced, first.Branch = "first", true, "muster/export/docs"
		second := agent("Build", "docs", session.Working, 20, 1, "Edit docs/export.md")
		second.Attempt, second.Branch = 2, "muster/export/docs-2"
		g.Agents = append(g.Agents, first, second)
	}
	for _, a := range g.Agents {
		a.Task = a.ID
	}
	g.Source = board.SourceDelegated
	g.Usage.Tokens = 812_000
	return g
}

func long() []*board.Card {
	return []*board.Card{card("請求書エクスポート-very-long-worktree", "feature/請求書-export-v2",
		newSession(stage.Claude, "請求書のエクスポートを確認してください", session.Working, "",
			group("an-extraordinarily-long-workflow-name", session.Working, "調査 Implementation 検証とレビュー Release",
				agent("調査", "探索 🔎 すべてのファイルを調べる", session.Done, 90, 30, ""),
				agent("検証とレビュー", "a label that goes on and on, well past any pane", session.Working, 20, 1, "Read ドキュメント/設計/請求書.md"),
				agent("検証とレビュー", "👨‍👩‍👧 family ⚠️ 👍🏽", session.Blocked, 20, 1, "Allow: rm -rf 出力"))))}
}

func many() *board.Group {
	g := group("sweep", session.Working, "Scan Fix")
	for i := range 120 {
		phase := "Scan"
		if i >= 60 {
			phase = "Fix"
		}
		state := session.Done
		switch {
		case i == 17:
			state = session.Failed
		case i == 100 || i > 116:
			state = session.Working
		}
		g.Agents = append(g.Agents, agent(phase, fmt.Sprint("file-", i+1), state, 30, 10, "Edit main.go"))
	}
	return g
}

// checkout has eleven agents, whose labels differ only at their ends.
func checkout() *board.Group {
	g := group("audit", session.Working, "Plan Audit Report", agent("Plan", "planner", session.Done, 400, 396, "Ten areas."))
	for i, area := range strings.Fields("cart coupons fraud invoices payments receipts refunds shipping taxes wallets") {
		a := agent("Audit", "audit:checkout/"+area, session.Done, 90, 60-i, "Nothing found.")
		a.Context.Tokens, a.Usage.Tokens = 14_411, 96_000
		switch {
		case area == "fraud":
			a.State, a.Preview = session.Failed, "API Error: 400 Output blocked by content filtering policy"
		case i > 7:
			a.State, a.Preview = session.Working, "Read checkout/"+area+".go"
		}
		g.Agents = append(g.Agents, a)
	}
	g.Usage.Tokens = 960_000
	return g
}

// afterLunch is a board on which much has happened.
func afterLunch() []*board.Card {
	answered := newSession(stage.Claude, "Fix refund rounding", session.Done,
		text.Prose("I've made the change you asked for.\n\n## Details\n"+
			strings.Repeat("- Rounding now uses `decimal.Round`\n", 9)+
			"\n**2 tests still fail** (TestJPY) and I left `refund_test.go`. Want me to go on?"))
	answered.Unseen, answered.PromptAt, answered.Since = true, ago(754), ago(720)
	answered.Seat = board.Seat{Window: "work:3", Name: "refunds"}
	answered.Context = session.Context{Tokens: 82_000, Window: 200_000}
	answered.Usage = session.Usage{Tokens: 1_240_000, CostUSD: 1.84}
	auditing := newSession(stage.Claude, "Audit checkout", session.Working, "", checkout())
	auditing.Seat = board.Seat{Window: "work:1", Here: true}
	asking := newSession(stage.Codex, "Roll out the queue", session.Blocked, text.Excerpt("Allow: cd infra/production && "+
		strings.Repeat("terraform validate && ", 12)+"terraform apply -auto-approve"))
	asking.Seat.Window = "ops:2"
	asking.Context = session.Context{Tokens: 230_000, Window: 258_000}
	asking.RateLimits = []session.RateLimit{{Window: "5h", UsedPercent: 92}, {Window: "7d", UsedPercent: 99, ResetsAt: ago(1)}}
	silent := newSession(stage.Claude, "Bump the SDK", session.Working, "Bash make check")
	silent.Returned, silent.UpdatedAt = true, ago(300)
	dead := newSession(stage.Claude, "Rotate the keys", session.Exited, "")
	dead.Note, dead.Outcome, dead.Unseen = board.NoteDied, session.Failed, true
	review := running()
	review.State, review.Agents = session.Done, review.Agents[:3]
	cards := []*board.Card{
		card("shop", "main", auditing),
		card("refunds", "refunds", answered),
		card("infra", "queue-v2", asking, silent, dead, newSession(stage.Codex, "Review", session.Done, "", review)),
	}
	cards[1].Label = "shop/refunds"
	cards[1].Git = &board.GitFacts{Ahead: 2, Insertions: 120, Deletions: 14, Untracked: 1}
	cards[2].Git = &board.GitFacts{Behind: 3, Changed: 2, Insertions: 9}
	return cards
}
