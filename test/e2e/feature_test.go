//go:build e2e

package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"muster/internal/board"
	"muster/internal/delegate"
	"muster/internal/session"
	"muster/test/e2e/script"
	"muster/test/rig"
)

// manualCall is a tool call as the manual writes it.
type manualCall struct {
	tool string
	args script.Args
}

// manualTurns returns the calls of the worked feature in docs/delegation.md. Each block of code is a turn.
func manualTurns(r *Rig) (turns [][]manualCall) {
	page, err := os.ReadFile("../../docs/delegation.md")
	r.Check(err)
	for _, block := range regexp.MustCompile("(?s)```js\n(.*?)```").FindAllSubmatch(page, -1) {
		var calls []manualCall
		for _, written := range regexp.MustCompile(`(?ms)^(\w+)\((.*?)\)$`).FindAllSubmatch(block[1], -1) {
			call := manualCall{tool: string(written[1])}
			r.Check(json.Unmarshal(written[2], &call.args))
			calls = append(calls, call)
		}
		turns = append(turns, calls)
	}
	return turns
}

// lead plays the manual's turns, and learns from the replies what stands for each <name>.
type lead struct {
	*Rig
	turns  [][]manualCall
	played []*script.Script
}

// next has the next turn answer a prompt with a marker.
func (l *lead) next(marker, lastWords string) {
	earlier := l.replies()
	var steps []script.Step
	for _, call := range l.turns[len(l.played)] {
		steps = append(steps, script.Chosen(func(request script.Request) script.Step {
			written := rig.JSON(call.args)
			for name, value := range names(slices.Concat(earlier, request.Results)) {
				written = strings.ReplaceAll(written, rig.JSON("<"+name+">"), rig.JSON(value))
			}
			// No test can wait twenty minutes.
			written = strings.Replace(written, `"deadlineMs":1200000`, `"deadlineMs":60000`, 1)
			return script.MCP("muster", call.tool, decode[script.Args](l.Rig, written))
		}))
	}
	l.played = append(l.played, l.Model.On(marker, append(steps, script.Say(lastWords))...))
}

func (l *lead) replies() (all []string) {
	for _, turn := range l.played {
		all = append(all, turn.Results()...)
	}
	return all
}

func names(replies []string) map[string]string {
	known := map[string]string{}
	for _, text := range replies {
		var reply struct {
			TaskID, Title, Cursor string
			Agents                []delegate.AgentReport
		}
		// A refusal gives no id, and the test reports it.
		_ = json.NewDecoder(strings.NewReader(text)).Decode(&reply)
		for _, agent := range reply.Agents {
			known[agent.Label] = agent.Task
		}
		known[reply.Title] = reply.TaskID
		known["cursor"] = cmp.Or(reply.Cursor, known["cursor"])
	}
	return known
}

// nodeShop makes a project whose test needs its ignored files, and loads every module.
func nodeShop(r *Rig) {
	r.Run("sh", "-ec", `mkdir -p node_modules/env src
		echo 'module.exports = require("fs").readFileSync(".env", "utf8")' > node_modules/env/index.js
		echo KEY=1 > .env; printf 'node_modules/\n.env\n' | tee .gitignore > .worktreeinclude
		echo '{"scripts": {"test": "node test.js"}}' > package.json
		echo 'require("env"); for (const f of require("fs").readdirSync("src")) require("./src/" + f)' > test.js
		echo 'exports.all = []' > src/routes.js
		git add .; git commit -qm Shop; git config muster.check 'npm test'; echo draft > mine.txt`)
}

// scriptChildren returns the gates that hold the question and the last task.
func scriptChildren(r *Rig) (question, join *script.Gate) {
	question, join = script.NewGate(), script.NewGate()
	// Claude and opencode write over no file that they have not read.
	routes := func(list string) script.Step { return script.Write("src/routes.js", "exports.all = "+list+"\n") }
	claudeReads := func(path string) script.Step { return script.Tool("Read", script.Args{"file_path": path}) }
	opencodeReads := script.Tool("read", script.Args{"filePath": "src/routes.js"})
	r.Model.On("Write the export endpoint.", claudeReads("src/routes.js"), routes(`["api"]`),
		script.Write("src/api.js", "require('./store')\n"), script.Say("Added the endpoint."))
	r.Model.On("Cannot find module './store'", script.Write("src/store.js", "exports.rows = []\n"), script.Say("Added the endpoint."))
	r.Model.On("Write the export command.", script.Write("src/cli.js", "exports.name = 1\n"), script.UsageLimit(time.Now().Add(time.Hour)))
	r.Model.On("stopped at a usage limit", opencodeReads, routes(`["cli"]`), script.Say("Added the command."))
	r.Model.On("Write the export guide.", script.Write("outline.txt", "Formats\n"), script.NewGate().Hold(script.Say("Never.")))
	r.Model.On("Finish the guide", script.Write("guide.txt", "How to export\n"), script.Say("Wrote the guide."))
	r.Model.On("Review the endpoint.", script.MCP("muster", "task_diff", nil), script.Chosen(func(request script.Request) script.Step {
		return script.Say(fmt.Sprint("Approved: ", strings.Contains(request.Results[0], "+exports.rows")))
	}))
	r.Model.On("Add the file formats.", question.Hold(script.MCP("muster", "task_ask", script.Args{"question": "CSV or XLSX?"})),
		script.Say("I have asked."))
	r.Model.On("CSV only.", script.Write("src/csv.js", "require('./api')\n"), script.Say("Added CSV."))
	r.Model.On("Settle each of these files", opencodeReads, routes(`["api", "cli"]`), script.Say("Settled."))
	const whole = `require('./csv'); require('./cli'); require('assert').equal(require('./routes').all.length, 2)` + "\n"
	r.Model.On("Test it all together.", script.Write("src/whole.js", whole), join.Hold(script.Say("It all works.")))
	return question, join
}

func TestTheManualsFeature(t *testing.T) {
	r := delegationRig(t, Claude, Codex, Opencode1)
	nodeShop(r)
	question, join := scriptChildren(r)
	head := r.Run("git", "rev-parse", "HEAD")
	l := &lead{Rig: r, turns: manualTurns(r)}
	l.next("Build the billing export", "It is declared.")
	parent := r.Start(Claude, "--permission-mode", "acceptEdits")
	side := sidebar(r, parent.Pane)
	parent.Prompt("Build the billing export")
	parent.Wait("It is declared.")
	l.next("failed (deadline)", "The guide goes on.")
	side.Wait("✓ cli ↻2", "! conflicts", "after formats")
	parent.Wait("The guide goes on.")

	thread := sessions(r)[0].Thread
	parent.Quit()
	side.Wait("▸ Build 3/3")
	question.Open()
	side.Wait("CSV or XLSX?", "held: formats has a question")
	l.next("waiting with a question", "It is answered.")
	parent = r.Start(Claude, "--resume", thread, "--permission-mode", "acceptEdits")
	parent.Wait("It is answered.")
	l.next("failed (conflict)", "It is being settled.")
	parent.Wait("It is being settled.")
	l.next(" completed. Read the results", "The export is in your tree.")
	join.Open()
	parent.Wait("The export is in your tree.")

	replies := l.replies()
	size := len(strings.Join(replies, ""))
	t.Logf("%d calls, %d bytes of replies:\n%s", len(replies), size, strings.Join(replies, "\n"))
	refusals := slices.DeleteFunc(slices.Clone(replies), func(reply string) bool { return strings.HasPrefix(reply, "{") })
	if len(replies) > 25 || size > 15_000 || len(refusals) != 1 || !strings.Contains(refusals[0], "src/routes.js") {
		t.Errorf("%d calls, %d bytes, and the refusals %q", len(replies), size, refusals)
	}
	if !strings.Contains(strings.Join(replies, ""), "Approved: true") {
		t.Error("the reviewer saw no diff")
	}
	const want = "M src/routes.js ?? guide.txt ?? mine.txt ?? outline.txt ?? src/api.js ?? src/cli.js ?? src/csv.js ?? src/store.js " +
		"?? src/whole.js"
	if got := strings.Join(strings.Fields(r.Run("git", "status", "--porcelain")), " "); got != want {
		t.Errorf("the working tree has %s, want %s", got, want)
	}
	r.Run("npm", "test")
	if r.Run("git", "rev-parse", "HEAD") != head || strings.Contains(r.Run("git", "worktree", "list"), "muster/") {
		t.Errorf("HEAD has moved, or a worktree is left: %s", r.Run("git", "worktree", "list"))
	}
	if g := groups(r)[0]; g.State != session.Done || board.Count(g.Agents) != (board.Tally{Total: 6, Done: 6}) {
		t.Errorf("the board: %s", r.Run("muster", "status", "--json"))
	}
}
