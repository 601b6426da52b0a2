//go:build e2e

package e2e

import (
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"muster/internal/board"
	"muster/internal/delegate"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/test/e2e/script"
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

// playTurn makes the calls, with each <title> replaced by the id that the turn's own results have given for it.
func playTurn(calls []manualCall, lastWords string) (steps []script.Step) {
	for _, call := range calls {
		steps = append(steps, script.Chosen(func(request script.Request) script.Step {
			ids := idsByTitle(calls, request.Results)
			args := script.Args{}
			for name, value := range call.args {
				args[name] = value
				if text, ok := value.(string); ok && ids[text] != "" {
					args[name] = ids[text]
				}
			}
			return script.MCP("muster", call.tool, args)
		}))
	}
	return append(steps, script.Say(lastWords))
}

func idsByTitle(calls []manualCall, results []string) map[string]string {
	ids := map[string]string{}
	for i, result := range results {
		var reply struct {
			TaskID string
			Agents []delegate.AgentReport
		}
		// A refusal gives no id, and the test reports it.
		_ = json.NewDecoder(strings.NewReader(result)).Decode(&reply)
		for _, agent := range reply.Agents {
			ids["<"+agent.Label+">"] = agent.Task
		}
		if title, titled := calls[i].args["title"].(string); titled {
			ids["<"+title+">"] = reply.TaskID
		}
	}
	return ids
}

// reviewer answers with a verdict only if its first step has shown it the work.
func reviewer(look script.Step, work, verdict string, gate *script.Gate) []script.Step {
	return []script.Step{look, gate.Hold(script.Chosen(func(request script.Request) script.Step {
		if !strings.Contains(request.Results[0], work) {
			return script.Say("I saw only " + request.Results[0])
		}
		return script.Say(verdict)
	}))}
}

func TestTheManualsFeature(t *testing.T) {
	r := delegationRig(t, Claude, Codex, Opencode1)
	turns := manualTurns(r)
	if calls := len(slices.Concat(turns...)); len(turns) != 4 || calls > 16 {
		t.Fatalf("the manual has %d turns and %d calls", len(turns), calls)
	}
	failure, reviews, lastWave := script.NewGate(), script.NewGate(), script.NewGate()
	read := func(tool, field, file string) script.Step { return script.Tool(tool, script.Args{field: file}) }
	r.Model.On("Write the export endpoint.", script.Write("api.txt", "GET /export\n"), script.Say("Added the endpoint."))
	r.Model.On("Write the export command.", script.Write("cli.txt", "shop export\n"), script.Say("Added the command."))
	r.Model.On("Write the export guide.", script.Write("outline.txt", "Formats\n"), failure.Hold(script.Fail(400)))
	r.Model.On("Finish the export guide.", script.Write("guide.txt", "How to export\n"), script.Say("Wrote the guide."))
	r.Model.On("Review the endpoint.", reviewer(script.Shell("cat api.txt"), "GET /export", "Approved.", reviews)...)
	r.Model.On("Review the command.", reviewer(read("read", "filePath", "cli.txt"), "shop export", "Add --since.", reviews)...)
	r.Model.On("Review the guide.", reviewer(read("Read", "file_path", "guide.txt"), "How to export", "Approved.", lastWave)...)
	fix := r.Model.On("asks for a --since flag.", script.Write("since.txt", "--since DATE\n"), script.Say("Added the flag."))
	r.WriteFile("mine.txt", "the user's own draft\n")
	head := r.Run("git", "rev-parse", "HEAD")

	first := r.Model.On("Build the billing export", playTurn(turns[0], "Three are building.")...)
	second := r.Model.On(provider.WakeMark, playTurn(turns[1], "Two are reviewing.")...)
	parent := r.Start(Claude, "--permission-mode", "acceptEdits")
	side := sidebar(r, parent.Pane)
	parent.Prompt("Build the billing export")
	parent.Wait("Three are building.")
	side.Wait("✓ api", "✓ cli", "muster/export/api +1 -0")
	failure.Open()
	parent.Wait("Two are reviewing.")
	checkReplies(r, first, second)
	side.Wait("✓ docs ↻2")

	thread := sessions(r)[0].Thread
	parent.Quit()
	reviews.Open()
	r.Until("the reviews end", func() bool { return !groups(r)[0].State.Live() })
	third := r.Model.On(provider.WakeMark, playTurn(turns[2], "One is fixing.")...)
	parent = r.Start(Claude, "--resume", thread, "--permission-mode", "acceptEdits")
	parent.Wait("One is fixing.")
	fourth := r.Model.On(provider.WakeMark, playTurn(turns[3], "The export is in your tree.")...)
	lastWave.Open()
	parent.Wait("The export is in your tree.")
	checkReplies(r, third, fourth)

	var verdicts []string
	for _, agent := range decode[delegate.GroupReport](r, fourth.Results()[0]).Agents[3:] {
		verdicts = append(verdicts, agent.Result)
	}
	if want := []string{"Approved.", "Add --since.", "Approved."}; !slices.Equal(verdicts, want) {
		t.Errorf("the verdicts are %q, want %q", verdicts, want)
	}
	if !strings.Contains(fix.Requests()[0].Body, "Added the command.") {
		t.Error("the fix did not go back into the implementer's conversation")
	}
	const want = "?? api.txt ?? cli.txt ?? guide.txt ?? mine.txt ?? outline.txt ?? since.txt"
	if got := strings.Join(strings.Fields(r.Run("git", "status", "--porcelain")), " "); got != want {
		t.Errorf("the working tree has %s, want %s", got, want)
	}
	if r.ReadFile("since.txt") != "--since DATE\n" || r.Run("git", "rev-parse", "HEAD") != head {
		t.Error("the work is not there, uncommitted")
	}
	if left := r.Run("git", "worktree", "list") + r.Run("git", "branch"); strings.Contains(left, "muster/") {
		t.Errorf("left behind: %s", left)
	}
	if g := groups(r)[0]; g.State != session.Done || board.Count(g.Agents) != (board.Tally{Total: 6, Done: 6}) {
		t.Errorf("the board: %s", r.Run("muster", "status", "--json"))
	}
}

// checkReplies fails on a refusal, which is text where a reply is JSON.
func checkReplies(r *Rig, turns ...*script.Script) {
	r.T.Helper()
	for _, turn := range turns {
		for _, result := range turn.Results() {
			if !strings.HasPrefix(result, "{") {
				r.Fatalf("a call was refused: %s", result)
			}
		}
	}
}
