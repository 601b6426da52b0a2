package demo

import "muster/internal/board"

const (
	opus   = "claude-opus-5-6"
	haiku  = "claude-haiku-5-5"
	gpt    = "gpt-6.1-sol"
	minute = 60
)

func story(s *stage) {
	review(s)
	billing(s)
}

func review(s *stage) {
	c := s.lead(board.Claude, "review", s.worktree("shop", "main"))
	c.prompt(-26*minute, opus, "Review the billing export")

	research := c.workflow(-25*minute, "deep-research", "Search", "Read", "Report")
	for i, topic := range []string{"tax rules", "CSV dialects", "prior art", "rounding"} {
		research.run(job{phase: "Search", label: topic, model: haiku, from: -25 * minute, to: (i - 21) * minute, result: "Found 4 sources."})
	}
	research.run(job{phase: "Read", label: "sources", model: opus, from: -18 * minute, to: -10 * minute, result: "Two of them disagree."})
	research.run(job{phase: "Report", label: "report", model: opus, from: -10 * minute, to: -7 * minute, result: "Round per line, half to even."})
	research.complete(-7 * minute)

	c.prompt(-2*minute, opus, "Now review the changes")
	w := c.workflow(-70, "review-changes", "Plan", "Review", "Synthesis")
	c.stop(-69, "The review is running in the background.")
	for _, j := range []job{
		{phase: "Plan", label: "planner", model: opus, from: -68, to: -44, result: "Four areas to review."},
		{phase: "Review", label: "review:security", model: opus, from: -43, to: -31, result: "No injection paths."},
		{phase: "Review", label: "review:performance", model: opus, from: -43, to: -15, result: "One N+1 query in the export."},
		{
			phase: "Review", label: "review:style", model: haiku, from: -41, to: 14, result: "Two names to change.",
			calls: []string{"Grep func Export", "Read src/export/rows.go", "Read src/export/csv.go"},
		},
		{phase: "Review", label: "review:tests", model: opus, from: -41, to: -20, calls: []string{"Bash go vet ./..."}},
		{phase: "Review", label: "review:tests", model: opus, from: -20, to: 22, calls: []string{"Bash go test ./..."}, result: "All pass."},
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

func billing(s *stage) {
	dir := s.worktree("shop-billing", "billing-v2")
	o := s.origin(board.OpenCode)
	for at, event := range map[int]string{
		-3*minute - 3: jsonf(`"session.created","data":{"sessionID":"o","title":"Update the changelog","model":{"id":"kimi-k3"},"directory":%s}`, dir),
		-3*minute - 2: `"session.execution.started","data":{"sessionID":"o"}`,
		-3*minute - 1: `"session.text.ended","data":{"sessionID":"o","text":"Added three entries."}`,
		-3 * minute:   `"session.execution.succeeded","data":{"sessionID":"o"}`,
	} {
		s.at(at, func() { s.hook(o, `{"type":`+event+"}") })
	}

	c := s.lead(board.Codex, "billing", dir)
	c.prompt(-4*minute, gpt, "Migrate the invoices")
	c.call(-5, "PermissionRequest", "Bash rm -rf build/")
	c.call(18, "PreToolUse", "Bash make migrate")
	c.stop(34, "Migrated 1,204 invoices.")
}
