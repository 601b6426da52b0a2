package demo

import (
	"muster/internal/actor"
	"muster/internal/board"
	"muster/internal/provider/claude"
	"muster/internal/provider/codex"
	"muster/internal/provider/opencode"
)

const (
	opus   = "claude-opus-5-6"
	haiku  = "claude-haiku-5-5"
	gpt    = "gpt-6.1-sol"
	minute = 60
)

// Story lists the scenes that the demo plays unless it is told others.
func Story() []string { return []string{"review", "billing", "export"} }

func scenes() map[string]func(*player) {
	return map[string]func(*player){
		"research": func(p *player) { research(p) },
		"review":   review,
		"billing":  billing,
		"export":   export,
		"leak":     leak,
		"long":     long,
	}
}

func research(p *player) lead {
	c := p.lead(claude.Name, "review", p.worktree("shop", "main"))
	c.prompt(-26*minute, opus, "Review the billing export")
	w := c.workflow(-25*minute, "deep-research", "Search", "Read", "Report")
	for i, topic := range []string{"tax rules", "CSV dialects", "prior art", "rounding"} {
		w.run(job{phase: "Search", label: topic, model: haiku, from: -25 * minute, to: (i - 21) * minute, result: "Found 4 sources."})
	}
	w.run(job{phase: "Read", label: "sources", model: opus, from: -18 * minute, to: -10 * minute, result: "Two of them disagree."})
	w.run(job{phase: "Report", label: "report", model: opus, from: -10 * minute, to: -7 * minute, result: "Round per line, half to even."})
	w.complete(-7 * minute)
	c.stop(-6*minute, "Round per line, half to even.")
	return c
}

func review(p *player) {
	c := research(p)
	c.prompt(-2*minute, opus, "Now review the changes")
	w := c.workflow(-70, "review-changes", "Plan", "Review", "Synthesis")
	c.stop(-69, "The review is under way.")
	for _, j := range []job{
		{phase: "Plan", label: "planner", model: opus, from: -68, to: -44, result: "Four areas to review."},
		{phase: "Review", label: "review:security", model: opus, from: -43, to: -31, result: "No injection paths."},
		{phase: "Review", label: "review:performance", model: opus, from: -43, to: -15, result: "One N+1 query in the export."},
		{
			phase: "Review", label: "review:style", model: haiku, from: -41, to: 14, result: "Two names to change.",
			calls: []string{"Grep func Export", "Read src/export/rows.go", "Read src/export/csv.go"},
		},
		{phase: "Review", label: "review:tests", model: opus, from: -38, to: -20, calls: []string{"Bash go vet ./..."}},
		{
			phase: "Review", label: "review:tests", model: opus, from: -20, to: 22,
			calls: []string{"Bash go test ./..."}, result: "All pass.",
		},
		{
			phase: "Synthesis", label: "synthesize", model: opus, from: 23, to: 40, result: "Ready after one fix.",
			calls: []string{"Read review/notes.md", "Write review/summary.md"},
		},
	} {
		w.run(j)
	}
	w.complete(41)
	c.stop(42, "The export is ready after one fix.")
}

func billing(p *player) {
	dir := p.worktree("shop-billing", "billing-v2")
	c := p.lead(codex.Name, "billing", dir)
	c.prompt(-4*minute, gpt, "Migrate the invoices")
	c.call(-5, "PermissionRequest", "Bash rm -rf build/")
	c.call(18, "PreToolUse", "Bash make migrate")
	c.stop(34, "Migrated 1,204 invoices.")

	o := p.lead(opencode.Name, "o", dir)
	for i, event := range []string{
		actor.JSON(`"session.created","data":{"sessionID":"o","title":"Update the changelog",`+
			`"model":{"id":"kimi-k3"},"directory":%s}`, dir),
		`"session.execution.started","data":{"sessionID":"o"}`,
		`"session.text.ended","data":{"sessionID":"o","text":"Added three entries."}`,
		`"session.execution.succeeded","data":{"sessionID":"o"}`,
	} {
		o.hook(i-200, `{"type":`+event+"}")
	}
}

func export(p *player) {
	c := p.lead(claude.Name, "export", p.worktree("shop-export", "xlsx"))
	c.prompt(-50*minute, opus, "Build the XLSX export")
	c.stop(-9*minute, "The second wave is running.")
	for _, t := range []task{
		{
			phase: 0, title: "analyst", provider: claude.Name, model: opus, from: -49 * minute, to: -45 * minute,
			last: "Three sheets are needed.",
		},
		{phase: 0, title: "architect", provider: codex.Name, model: gpt, from: -45 * minute, to: -38 * minute, last: "One new package."},
		{phase: 1, title: "executor", provider: codex.Name, model: gpt, from: -9 * minute, to: 28, last: "Bash go test ./xlsx"},
		{phase: 1, title: "docs", provider: opencode.Name, model: "moonshot/kimi-k3", from: -25, to: 9, last: "edit docs/export.md"},
		{phase: 2, title: "reviewer", provider: claude.Name, model: opus, from: 28, to: 55, last: "Read xlsx/sheet.go"},
	} {
		c.delegate("XLSX export", []string{"Design", "Build", "Review"}, t)
	}
}

func leak(p *player) {
	c := p.lead(claude.Name, "leak", p.worktree("shop-search", "fix-leak"))
	c.prompt(-45, opus, "Find the descriptor leak")
	for i, label := range []string{"Find callers", "Find tests"} {
		c.event(-30+i, "PreToolUse", actor.JSON(`"tool_name":"Agent","tool_input":{"description":%s,"subagent_type":"Explore"}`, label))
		c.event(-30+i, "SubagentStart", actor.JSON(`"agent_id":%s,"agent_type":"Explore"`, board.Slug(label)))
	}
	c.event(-20, "PreToolUse", actor.JSON(`"agent_id":%s,"tool_name":"Grep","tool_input":{"pattern":"os.Open"}`,
		board.Slug("Find callers")))
	c.event(-11, "SubagentStop", actor.JSON(`"agent_id":%s`, board.Slug("Find tests")))
}

func long(p *player) {
	c := p.lead(claude.Name, "long", p.worktree("shop-localisation", "feature/japanese-invoices"))
	c.prompt(-3*minute, opus, "請求書のエクスポートを日本語に対応させる")
	w := c.workflow(-100, "translate-every-invoice-template", "調査", "Translation", "Proofreading")
	for _, j := range []job{
		{phase: "調査", label: "すべてのテンプレートを調べる", from: -99, to: -60, result: "Nine templates."},
		{phase: "Translation", label: "templates/credit-note.html", from: -58, to: -20, result: "Done."},
		{phase: "Translation", label: "templates/payment-reminder.html", from: -58, to: -40, failure: "API Error: 529 overloaded"},
		{
			phase: "Translation", label: "templates/annual-statement.html", from: -39, to: 60,
			calls: []string{"Edit 年次報告書.html"}, result: "Done.",
		},
	} {
		j.model = opus
		w.run(j)
	}
}
