package view_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/exp/golden"
	"pgregory.net/rapid"

	"muster/internal/board"
	"muster/internal/session"
	"muster/test/stage"
	"muster/view"
)

const blockedOutput = `API Error: 400 {"type":"invalid_request_error","message":"Output blocked by content filtering policy"}`

const answer = "## Refund rounding\n\nI changed **`roundHalfEven`** in `refund.go`, as [the spec](https://example.com/spec) asks:\n\n" +
	"- amounts are rounded *once*, after the conversion and not before it\n- `JPY` has no minor unit\n\n" +
	"```go\nreturn round(amount*rate, currency.Digits)\n```\n\n" +
	"| Test | Result |\n|---|---|\n| TestEUR | passes |\n| TestJPY | **fails** by one yen |\n\n2 tests still fail. Want me to go on?"

func audit(state session.State) *board.Group {
	g := group("audit", state, "Plan Audit Report",
		agent("Plan", "planner", session.Done, 400, 350, "Four areas."),
		agent("Audit", "audit:checkout/cart", session.Done, 350, 240, "Nothing found."),
		agent("Audit", "audit:checkout/fraud", session.Failed, 350, 343, blockedOutput),
		agent("Audit", "audit:checkout/tax", session.Done, 348, 130, "One rounding fault."),
		agent("Audit", "audit:checkout/coupons", state, 240, 110, "Read coupons.go"))
	if state == session.Done {
		g.Agents = append(g.Agents, agent("Report", "report", session.Done, 110, 40, "Written."))
	} else {
		g.Agents = append(g.Agents, &board.Agent{ID: "gifts", Label: "audit:checkout/gifts", Phase: "Audit", State: session.Queued})
	}
	g.Usage.Tokens = 812_000
	return g
}

// summaryOf returns what the board knows of a row of a lone card.
func summaryOf(s *board.Session, g *board.Group, a *board.Agent) board.Detail {
	return board.Subject{Card: card("shop", "main", s), Session: s, Group: g, Agent: a}.Summary()
}

func details() map[string]board.Detail {
	lead := newSession(stage.Claude, "Fix refund rounding", session.Done, "", audit(session.Done))
	lead.Model = "claude-opus-5-6"
	lead.Context = session.Context{Tokens: 82_000, Window: 200_000}
	lead.RateLimits = []session.RateLimit{
		{Window: "5h", UsedPercent: 37, ResetsAt: ago(-7300)}, {Window: "7d", UsedPercent: 99, ResetsAt: ago(5)},
	}
	lead.Subagents = []*board.Agent{agent("", "Find callers", session.Done, 750, 738, ""),
		agent("", "Find tests", session.Done, 748, 730, "")}
	calls := []board.Call{
		{Tool: "Read", Input: "checkout/fraud.go", State: session.Done},
		{Tool: "Bash", Input: "cat >rates.csv <<END\nEUR,2\nJPY,0\nKWD,3\nUSD,2\nEND\ngit add rates.csv", State: session.Done},
		{Tool: "Bash", Input: "go test ./checkout/...", State: session.Failed, Error: "Exit code 1", StartedAt: ago(349),
			EndedAt: ago(345)},
	}

	finished := summaryOf(lead, nil, nil)
	finished.StartedAt, finished.EndedAt = ago(754), ago(720)
	finished.Usage = session.Usage{Tokens: 1_250_000, CostUSD: 1.42}
	finished.Account = board.Account{
		Prompt: "Fix the rounding of refunds.", Result: answer, Calls: calls,
		Todos: []board.Todo{{Text: "Round once", State: session.Done}, {Text: "Mend TestJPY", State: session.Queued}},
	}

	finished.Thread = "01a2cb72-1f16-7813-a066-704671111111"
	finished.Earlier = []board.Turn{{Prompt: "Where are refunds rounded?", Result: "In `refund.go`, **twice**."}}
	finished.Answered = []board.SentAnswer{{At: ago(740), Answer: "allow", Request: "Edit checkout/refund.go\n- round(a)\n+ a"}}
	asking := summaryOf(newSession(stage.Codex, "Deploy staging", session.Blocked, "Allow: cd infra"), nil, nil)
	asking.Requests = []board.OpenRequest{
		{
			State: session.Blocked, Tool: "Bash", Text: "cd infra/staging && terraform init -upgrade && terraform apply -auto-approve",
			Partial: true,
		},
		{State: session.Waiting, Agent: "planner", Questions: []board.Question{
			{Text: "Which region?", Options: []board.Option{{Label: "Frankfurt", Description: "Nearest to the users"}, {Label: "Dublin"}}},
		}},
	}

	ended := summaryOf(lead, lead.Groups[0], nil)
	ended.Result, ended.ResultIsJSON = "{\n  \"faults\": 1,\n  \"skipped\": [\"fraud\"]\n}", true
	ended.Logs = []string{"4 areas to audit", "fraud gave no answer, so the report leaves it out"}

	failed := summaryOf(lead, lead.Groups[0], lead.Groups[0].Agents[2])
	failed.Account = board.Account{Prompt: "Audit checkout/fraud.go for lost money.", Calls: calls, Error: blockedOutput}
	failed.Attempts = []board.Attempt{
		{State: session.Failed, Error: "stalled", StartedAt: ago(530), EndedAt: ago(350), Tokens: 9000},
		{State: session.Failed, Error: blockedOutput, StartedAt: ago(350), EndedAt: ago(343)},
	}

	work := feature(session.Done)
	task := summaryOf(lead, work, work.Agents[0])
	task.Access, task.Denied, task.Worktree = "edit", []string{"Bash: npm publish"}, "/worktrees/export/api"
	task.Changes = &board.Changes{Files: 3, Insertions: 120, Deletions: 8}
	task.Account = board.Account{Prompt: "Add the export endpoint.", Result: "Added the endpoint."}

	remote := summaryOf(newSession(stage.OpenCode, "Write the changelog", session.Working, "Edit CHANGELOG.md"), nil, nil)
	remote.Host, remote.Subject.Card.Host, remote.Subject.Card.Stale = "buildbox", "buildbox", true
	remote.Notes = []string{"only the summary is known here"}

	return map[string]board.Detail{
		"session": finished, "request": asking, "group": ended, "group-live": summaryOf(lead, audit(session.Working), nil),
		"agent": failed, "task": task, "remote": remote,
	}
}

func TestScreensOfDetail(t *testing.T) {
	t.Chdir("..")
	theme := view.NewTheme(false, "claude-")
	for name, d := range details() {
		for _, width := range []int{24, 40, 120} {
			t.Run(fmt.Sprint(name, "-", width), func(t *testing.T) {
				golden.RequireEqual(t, ansi.Strip(theme.DetailText(d, width, ago(0))))
			})
		}
	}
	t.Run("panel", func(t *testing.T) {
		d := details()["group-live"]
		d.Subject.Session.Groups = []*board.Group{d.Subject.Group}
		s := view.Screen{Width: 120, Height: 30, Cursor: "audit"}
		s.Snapshot = board.Snapshot{Version: board.Version, Cards: []*board.Card{d.Subject.Card}}
		s.Panel = &view.Panel{Subject: d.Subject, Sheet: theme.Sheet(d, s.Width, ago(0)), Height: 10}
		golden.RequireEqual(t, ansi.Strip(frame(s, false))+"\n")
	})
}

func TestDetailInASCIIIsASCII(t *testing.T) {
	for name, d := range details() {
		if text := view.NewTheme(true).DetailText(d, 24, ago(0)); strings.ContainsFunc(text, func(r rune) bool { return r > '~' }) {
			t.Errorf("%s:\n%s", name, text)
		}
	}
}

// sectionOf returns the lines under the only heading of a detail's text, without their gutter.
func sectionOf(d board.Detail, width int) string {
	_, section, _ := strings.Cut(ansi.Strip(view.NewTheme(false).DetailText(d, width, ago(0))), "\n\n")
	_, lines, _ := strings.Cut(strings.ReplaceAll(section, "\n ", "\n"), "\n")
	lines, _, _ = strings.Cut(lines, "\n\nIds ")
	return lines
}

func TestMarkdownIsDrawnPlainly(t *testing.T) {
	for source, want := range map[string]string{
		"# Title #":                           "Title",
		"**bold**, *slanted* and `code`":      "bold, slanted and code",
		"[docs](https://a.example)":           "docs (https://a.example)",
		"a*b*c, 2 * 3 * 4, snake_case_name":   "a*b*c, 2 * 3 * 4, snake_case_name",
		"src/**/*.go and __init__.py":         "src/**/*.go and __init__.py",
		"`**kept**` and f[i](x)":              "**kept** and f[i](x)",
		"* one\n  2. two":                     "• one\n  2. two",
		"> said":                              "│ said",
		"```sh\n# not a title\n- *x*\n```\nz": "│ # not a title\n│ - *x*\nz",
		"````\n```\n````":                     "│ ```",
		"```\nnever closed":                   "│ never closed",
		"a | b\n-|-\nlong | `x\\|y`":          "a     b\nlong  x|y",
		"one\r\n\r\ntwo\r\n":                  "one\n\ntwo",
		"#hashtag and -flag":                  "#hashtag and -flag",
	} {
		d := summaryOf(newSession(stage.Claude, "", session.Done, ""), nil, nil)
		d.Result = source
		if got := sectionOf(d, 60); got != want {
			t.Errorf("%q is drawn as %q, want %q", source, got, want)
		}
	}
}

func TestWrappingLosesNothingOfARequest(t *testing.T) {
	words := rapid.SampledFrom([]string{" ", "  ", "\n", "rm", "-rf", "**x**", "`a`", "# ", "請求書", "é", strings.Repeat("long/", 12)})
	rapid.Check(t, func(t *rapid.T) {
		command := "x" + strings.Join(rapid.SliceOf(words).Draw(t, "words"), "")
		d := summaryOf(newSession(stage.Claude, "", session.Blocked, ""), nil, nil)
		d.Requests = []board.OpenRequest{{State: session.Blocked, Tool: "Bash", Text: command}}
		got := sectionOf(d, rapid.IntRange(16, 130).Draw(t, "width"))
		if strings.Join(strings.Fields(got), "") != strings.Join(strings.Fields(command), "") {
			t.Fatalf("%q is drawn as:\n%s", command, got)
		}
	})
}

// everywhere returns a detail that has a text in each place where an agent's words can stand.
func everywhere(text string) board.Detail {
	a := agent("", text, session.Failed, 9, 3, text)
	a.Phase, a.Model = text, text
	g := group(text, session.Failed, "", a)
	g.Phases = []board.Phase{{Title: text}}
	s := newSession(session.Provider(text), text, session.Failed, text, g)
	d := summaryOf(s, g, nil)
	d.Subject.Card.Name = text
	d.Model, d.Preview, d.Branch, d.Worktree = text, text, text, text
	d.Notes, d.Logs, d.Denied = []string{text}, []string{text}, []string{text}
	d.Account = board.Account{
		Prompt: text, Result: text, Error: text, Todos: []board.Todo{{Text: text}},
		Calls: []board.Call{{Tool: text, Input: text, Error: text}},
	}
	d.Attempts = []board.Attempt{{Error: text}, {}}
	question := board.Question{Text: text, Options: []board.Option{{Label: text, Description: text}}}
	d.Requests = []board.OpenRequest{
		{State: session.Blocked, Agent: text, Tool: text, Text: text, Plan: text, Questions: []board.Question{question}},
	}
	return d
}

func TestNoTextOfADetailEscapesOrOverflows(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"\x1b[2J", "\x1b[5m", "\x1b]52;c;aGk=\a", "\x1bPtmux;", "\x1b", "\u009b31m", "\x9b", "\a", "\r", "\b", "\x00",
		"\u202e", "\u2028", "\t",
		"\n", " ", "word", "**", "`", "```\n", "|", "\n-|-\n", "- ", "> ", "[a](b)", "請求書", "👨‍👩‍👧", "\u0301",
	})
	theme := view.NewTheme(false)
	ours := regexp.MustCompile(`\x1b\[((1|2|3\d);?)*m`)
	rapid.Check(t, func(t *rapid.T) {
		d := everywhere(strings.Join(rapid.SliceOf(pieces).Draw(t, "text"), ""))
		width := rapid.IntRange(1, 130).Draw(t, "width")
		sheet := theme.Sheet(d, width, ago(0))
		panel := theme.Frame(view.Screen{Width: width, Height: 40, Panel: &view.Panel{Subject: d.Subject, Sheet: sheet, Height: 30}})
		for _, line := range slices.Concat(sheet.Lines, strings.Split(panel, "\n"), []string{theme.SheetTitle(d.Subject, width)}) {
			acts := func(r rune) bool { return unicode.IsControl(r) || r == '\u202e' }
			if strings.ContainsFunc(ours.ReplaceAllString(line, ""), acts) || ansi.StringWidth(line) > width {
				t.Fatalf("at %d columns: %q", width, line)
			}
		}
		for _, link := range sheet.Links {
			theme.Chosen(sheet.Lines[link.Line])
		}
	})
}

func TestBarsShareOneClock(t *testing.T) {
	g := group("g", session.Working, "",
		agent("", "first", session.Done, 100, 50, ""), agent("", "second", session.Working, 50, 1, ""),
		agent("", "brief", session.Done, 0, 0, ""))
	want := "✓ first  ━━━━━━━━━━·········· 50s\n● second ··········━━━━━━━━━━ 50s\n✓ brief  ···················━ <1s"
	if got := sectionOf(summaryOf(newSession(stage.Claude, "", session.Working, ""), g, nil), 35); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func BenchmarkSheet(b *testing.B) {
	for name, piece := range map[string]string{"prose": answer + "\n", "one-line": "a *b* `c` ", "unclosed": "[a *b **c "} {
		for _, size := range []int{100 << 10, 1 << 20} {
			b.Run(fmt.Sprint(name, "-", size>>10, "KB"), func(b *testing.B) {
				d := details()["session"]
				d.Result = strings.Repeat(piece, size/len(piece))
				for b.Loop() {
					view.NewTheme(false).Sheet(d, 40, time.Time{})
				}
			})
		}
	}
}
