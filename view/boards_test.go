package view_test

import (
	"fmt"
	"strings"
	"time"

	"muster/internal/board"
	"muster/internal/stage"
)

func ago(seconds int) time.Time { return time.Unix(1_800_000_000-int64(seconds), 0) }

func agent(phase, label string, state board.State, from, to int, preview string) *board.Agent {
	return &board.Agent{
		ID: label, Label: label, Phase: phase, State: state, Attempt: 1, Provider: stage.Claude, Model: "claude-opus-5-6",
		Tokens: 14_411, Preview: preview, StartedAt: ago(from), UpdatedAt: ago(to),
	}
}

func group(name string, state board.State, phases string, agents ...*board.Agent) *board.Group {
	g := &board.Group{ID: name, Source: "claude", Name: name, State: state, StartedAt: ago(400), UpdatedAt: ago(40), Agents: agents}
	for i, title := range strings.Fields(phases) {
		g.Phases = append(g.Phases, board.Phase{Index: i, Title: title})
	}
	return g
}

func session(provider board.Provider, title string, state board.State, preview string, groups ...*board.Group) *board.Session {
	return &board.Session{
		ID: "s" + title, Provider: provider, Title: title, State: state, Preview: preview, Since: ago(420), Groups: groups,
	}
}

func card(name, branch string, sessions ...*board.Session) *board.Card {
	return &board.Card{Name: name, Branch: branch, Sessions: sessions}
}

func shop(state board.State, groups ...*board.Group) []*board.Card {
	return []*board.Card{card("shop", "main", session(stage.Claude, "Review the billing export", state, "Launched.", groups...))}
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
	g := group("Billing export", state, "Design Build Review",
		agent("Design", "analyst", board.Done, 400, 300, "Three formats."),
		agent("Design", "architect with a long title", board.Done, 400, 280, "One package."))
	if state == board.Working {
		executor := agent("Build", "executor", board.Working, 50, 1, "Bash go test ./...")
		executor.Provider = stage.Codex
		executor.Model = "gpt-6.1-sol"
		docs := agent("Build", "docs", board.Queued, 0, 0, "")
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
func feature(state board.State) *board.Group {
	api := agent("Build", "api", board.Done, 400, 300, "Added the endpoint.")
	api.Branch, api.Insertions, api.Deletions = "muster/export/api", 120, 8
	review := agent("Review", "api review", board.Done, 200, 100, "I could not run the tests.")
	review.Denied = 2
	g := group("Billing export", state, "Build Review", api, review)
	if state == board.Working {
		first := agent("Build", "docs", board.Working, 300, 2, "Read docs/export.md")
		first.ID, first.Replaced, first.Branch = "first", true, "muster/export/docs"
		second := agent("Build", "docs", board.Working, 20, 1, "Edit docs/export.md")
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
		session(stage.Claude, "請求書のエクスポートを確認してください", board.Working, "",
			group("an-extraordinarily-long-workflow-name", board.Working, "調査 Implementation 検証とレビュー Release",
				agent("調査", "探索 🔎 すべてのファイルを調べる", board.Done, 90, 30, ""),
				agent("検証とレビュー", "a label that goes on and on, well past any pane", board.Working, 20, 1, "Read ドキュメント/設計/請求書.md"),
				agent("検証とレビュー", "👨‍👩‍👧 family ⚠️ 👍🏽", board.Blocked, 20, 1, "Allow: rm -rf 出力"))))}
}

func many() *board.Group {
	g := group("sweep", board.Working, "Scan Fix")
	for i := range 120 {
		phase := "Scan"
		if i >= 60 {
			phase = "Fix"
		}
		state := board.Done
		switch {
		case i == 17:
			state = board.Failed
		case i == 100 || i > 116:
			state = board.Working
		}
		g.Agents = append(g.Agents, agent(phase, fmt.Sprint("file-", i+1), state, 30, 10, "Edit main.go"))
	}
	return g
}
