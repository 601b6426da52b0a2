package demo

import (
	"muster/internal/actor"
	"muster/internal/provider/claude"
	"muster/internal/provider/codex"
	"muster/internal/provider/opencode"
	"muster/internal/session"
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
	c := p.lead(claude.Name, "review", p.shop())
	p.edit(c.Dir, "export/rows.go", "ID", "Customer", "Net", "Tax", "Gross", "Due")
	c.prompt(-26*minute, opus, "Review the billing export")
	w := c.workflow(-25*minute, "deep-research", "Search", "Read", "Report")
	for i, topic := range []string{"tax rules", "CSV dialects", "prior art", "rounding"} {
		w.run(job{
			phase: "Search", label: topic, model: haiku, from: -25 * minute, to: (i - 22) * minute,
			prompt: "Find sources on " + topic + " for invoice exports.", calls: []call{call("WebSearch invoice export " + topic)},
			result: "Found 4 sources.",
		})
	}
	w.run(job{
		phase: "Read", label: "sources", model: opus, from: -18 * minute, to: -10 * minute,
		prompt: "Read the sources, and note where they disagree.", calls: []call{"Read research/sources.md"},
		result: "Two of them disagree on when to round.",
	})
	const finding = "Round per line, half to even."
	w.run(job{
		phase: "Report", label: "report", model: opus, from: -10 * minute, to: -7 * minute,
		prompt: "Recommend one way to round.", calls: []call{"Write research/report.md"}, result: finding,
	})
	w.complete(-7*minute, finding)
	c.stop(-6*minute, finding)
	return c
}

func review(p *player) {
	c := research(p)
	c.prompt(-2*minute, opus, "Now review the changes")
	w := c.workflow(-70, "review-changes", "Plan", "Review", "Synthesis")
	c.stop(-69, "The review is under way.")
	const verdict = "Ready after one fix: rename `Net` to `NetTotal`. Performance was **not** reviewed."
	for _, j := range []job{
		{
			phase: "Plan", label: "planner", model: opus, from: -68, to: -44, prompt: "Split the diff into areas to review.",
			calls: []call{"Bash git diff main", "Read export/rows.go"}, result: "Four areas to review.",
		},
		{
			phase: "Review", label: "review:security", model: opus, from: -43, to: -31, prompt: "Look for injection in the export.",
			calls: []call{"Grep Sprintf", "Read export/csv.go"}, result: "No injection paths.",
		},
		{
			phase: "Review", label: "review:speed", model: opus, from: -43, to: -15, prompt: "Profile an export of 100,000 invoices.",
			calls:   []call{"Read export/rows.go", "Bash go test -bench Export ./export", "Bash go tool pprof -top cpu.out"},
			failure: "API Error: 529 Overloaded. The request was tried 10 times; try again in a moment.",
		},
		{
			phase: "Review", label: "review:style", model: haiku, from: -41, to: 14, prompt: "Check the names and comments.",
			calls: []call{"Grep func Export", "Read export/rows.go", "Read export/csv.go"}, result: "One name to change.",
		},
		{
			phase: "Review", label: "review:tests", model: opus, from: -38, to: -20, prompt: "Run the tests.",
			calls: []call{"Bash go vet ./..."},
		},
		{
			phase: "Review", label: "review:tests", model: opus, from: -20, to: 22, prompt: "Run the tests.",
			calls: []call{"Bash go test ./..."}, result: "All pass.",
		},
		{
			phase: "Synthesis", label: "synthesize", model: opus, from: 23, to: 40, prompt: "Merge the reviews into one verdict.",
			calls: []call{"Read review/notes.md", "Write review/summary.md"}, result: verdict,
		},
	} {
		w.run(j)
	}
	w.complete(41, verdict)
	c.work(41, 42, "Read review/summary.md")
	c.stop(42, verdict)
}

func billing(p *player) {
	dir := p.worktree("billing", "billing", "invoice/schema.go", "ID", "Customer", "Currency", "Net", "Tax", "Issued", "Due")
	c := p.lead(codex.Name, "billing", dir)
	c.prompt(-4*minute, gpt, "Migrate the invoices")
	c.work(-4*minute+2, -5, "Bash rg -l Invoice", "Bash go test ./invoice")
	const clean call = "Bash rm -rf build/ && make migrate"
	c.ask(-5, clean, func(at int, allowed bool) {
		if !allowed {
			c.transcript().add(at, codexFormat{}.refused(clean))
			c.stop(at, "I left build/ alone, so nothing is migrated yet.")
			return
		}
		c.transcript().add(at, codexFormat{}.returned(clean))
		c.toolHook(at, "PostToolUse", clean)
		c.work(at, at+6, "Bash make verify")
		c.stop(at+6, "Migrated 1,204 invoices.")
	})
	changelog(p.lead(opencode.Name, "o", dir))
}

// changelog is a turn of opencode's, which has events in place of a transcript.
func changelog(o lead) {
	for i, event := range [][2]string{
		{"created", actor.JSON(`,"title":"Update the changelog","model":{"id":"kimi-k3"},"directory":%s`, o.Dir)},
		{"inbox.enqueued", `,"item":{"type":"user","payload":{"text":"Update the changelog"}}`},
		{"execution.started", ""},
		{"tool.called", `,"id":"1","name":"edit","input":{"filePath":"CHANGELOG.md"}`},
		{"tool.success", `,"id":"1"`},
		{"step.ended", `,"tokens":{"input":18400,"output":620}`},
		{"text.ended", `,"text":"Added three entries."`},
		{"execution.succeeded", ""},
	} {
		o.hook(4*i-230, `{"type":"session.`+event[0]+`","data":{"sessionID":"o"`+event[1]+"}}")
	}
}

func export(p *player) {
	c := p.lead(claude.Name, "export", p.worktree("xlsx", "xlsx", "xlsx/sheet.go", "Invoices", "Lines", "Totals"))
	p.edit(c.Dir, "xlsx/styles.go", "Header", "Money", "Date")
	c.prompt(-20*minute, opus, "Build the XLSX export")
	c.work(-20*minute+5, -19*minute, "Read export/rows.go", "delegate_task analyst")
	c.stop(-4*minute, "The Build phase is running.")
	for _, t := range []task{
		{
			phase: 0, title: "analyst", provider: claude.Name, model: opus, access: session.Read, from: -19 * minute, to: -15 * minute,
			prompt: "Find out what accountants need from an XLSX export.", calls: []call{"Read docs/export.md", "Grep Invoice"},
			result: "Three sheets: invoices, lines and totals.",
		},
		{
			phase: 0, title: "architect", provider: codex.Name, model: gpt, access: session.Read, from: -15 * minute, to: -8 * minute,
			prompt: "Design an export with three sheets.", calls: []call{"Bash go list ./..."}, result: "One new package, `xlsx`.",
		},
		{
			phase: 1, title: "executor", provider: codex.Name, model: gpt, access: session.Edit, from: -90, to: 17,
			prompt: "Write package xlsx, with tests.", result: "Wrote `xlsx`. Its 14 tests pass.",
			calls: []call{"Bash cat export/rows.go", "Bash go build ./xlsx", "Bash go test ./xlsx"},
		},
		{
			phase: 1, title: "docs", provider: opencode.Name, model: "moonshot/kimi-k3", access: session.Edit, from: -25, to: 9,
			prompt: "Document the XLSX export.", calls: []call{"read xlsx/sheet.go", "edit docs/export.md"}, result: "Added a section.",
		},
		{
			phase: 2, title: "reviewer", provider: claude.Name, model: opus, access: session.Read, from: 17, to: 55,
			prompt: "Review package xlsx.", calls: []call{"Read xlsx/sheet.go", "Read xlsx/styles.go"}, result: "Ready to merge.",
		},
	} {
		c.delegate("XLSX export", []string{"Design", "Build", "Review"}, t)
	}
	c.work(55, 56, "task_status reviewer")
	c.stop(56, "The XLSX export is ready to merge.")
}

func leak(p *player) {
	c := p.lead(claude.Name, "leak", p.worktree("search", "fix-leak", "search/index.go", "Customer", "Number"))
	c.prompt(-45, opus, "Find the descriptor leak")
	c.subagent(job{
		label: "Find callers", model: haiku, from: -30, to: 30, prompt: "List all that opens the index.",
		calls: []call{"Grep os.Open"}, result: "`Reindex` never closes it.",
	})
	c.subagent(job{
		label: "Find tests", model: haiku, from: -29, to: -11, prompt: "Find the tests of the index.",
		calls: []call{"Grep func TestIndex"}, result: "There are three.",
	})
	c.stop(32, "`Reindex` never closes the index.")
}

func long(p *player) {
	c := p.lead(claude.Name, "long", p.worktree("localisation", "feature/japanese-invoices", "locale/ja.go", "請求書", "合計"))
	c.prompt(-3*minute, opus, "請求書のエクスポートを日本語に対応させる")
	w := c.workflow(-100, "translate-every-invoice-template", "調査", "Translation", "Proofreading")
	for _, j := range []job{
		{phase: "調査", label: "すべてのテンプレートを調べる", from: -99, to: -60, result: "Nine templates."},
		{phase: "Translation", label: "templates/credit-note.html", from: -58, to: -20, result: "Done."},
		{phase: "Translation", label: "templates/payment-reminder.html", from: -58, to: -40, failure: "API Error: 529 overloaded"},
		{
			phase: "Translation", label: "templates/annual-statement.html", from: -39, to: 60,
			calls: []call{"Edit 年次報告書.html"}, result: "Done.",
		},
	} {
		j.model = opus
		j.prompt = j.label
		w.run(j)
	}
}
