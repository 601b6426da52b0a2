//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"muster/internal/board"
	"muster/internal/session"
	"muster/test/e2e/script"
	"muster/test/stage"
)

const (
	codexTranscripts  = "~/.codex/sessions/*/*/*/*.jsonl"
	geminiTranscripts = "~/.gemini/tmp/*/chats/*.jsonl"
	piTranscripts     = piHome + "sessions/*/*.jsonl"
	untilGoOn         = "until [ -e go-on ]; do sleep 0.1; done"
)

// scene is one agent in one pane, with an open dashboard, a board that is followed, and a log of alerts.
type scene struct {
	*Rig
	pane      *Pane
	recording *Recording
}

// newScene gives a shell in which to start the agent. With RECORD set, what follows is saved under a name.
func newScene(r *Rig, name, transcripts string) *scene {
	s := &scene{Rig: r, recording: r.Record(name, transcripts)}
	r.WriteFile("~/.config/muster/config.toml", `alerts.command = ["sh", "-c", "echo \"$0 $1\" >> ~/alerts"]`)
	r.Window("muster")
	r.Window("muster status --json --watch > ~/boards")
	s.pane = r.Window()
	return s
}

// lookAway has the user go to another window, where alerts reach them.
func (s *scene) lookAway() { s.Tmux("select-window", "-t", Session+":0") }

func (s *scene) boards() (boards []board.Snapshot) {
	for line := range strings.Lines(s.Read(s.Path("~/boards"))) {
		var b board.Snapshot
		if json.Unmarshal([]byte(line), &b) == nil {
			boards = append(boards, b)
		}
	}
	return boards
}

// rows waits until the followed board and a fresh one have just these rows in the pane, and one of them says something.
func (s *scene) rows(says string, states ...session.State) {
	s.T.Helper()
	s.Settles(func() string {
		for _, b := range append(session.Newest(s.boards(), 1), status(s.Rig)) {
			var got []session.State
			var previews string
			for _, row := range b.Sessions() {
				got = append(got, row.State)
				previews += row.Preview + "\n"
				if row.Pane != s.pane.ID {
					return fmt.Sprintf("a %s row has the pane %q", row.State, row.Pane)
				}
			}
			if !slices.Equal(got, states) || !strings.Contains(previews, says) {
				return fmt.Sprintf("the rows are %v and say %q; want %v and %q", got, previews, states, says)
			}
		}
		return ""
	})
	truth := stage.Line{Note: says, Rows: []stage.TrueRow{}}
	for _, state := range states {
		truth.Rows = append(truth.Rows, stage.TrueRow{State: string(state), Pane: "A"})
	}
	s.recording.Truth(s.pane, truth)
}

// alerted waits for just these alerts so far.
func (s *scene) alerted(wanted ...string) {
	s.T.Helper()
	s.Settles(func() string {
		alerts := slices.Collect(strings.Lines(s.Read(s.Path("~/alerts"))))
		if !slices.EqualFunc(alerts, wanted, strings.Contains) {
			return fmt.Sprintf("the alerts are %q; want %q", alerts, wanted)
		}
		return ""
	})
}

func codexScene(t *testing.T, name string) (*scene, *TUI) {
	s := newScene(New(t, Codex), name, codexTranscripts)
	a := s.pane.Start(Codex)
	s.rows("", session.Idle)
	return s, a
}

func TestTruthOfCodexWithTwoTasks(t *testing.T) {
	s, a := codexScene(t, "codex-second-task")
	thinking := script.NewGate()
	s.Model.On("first task", thinking.Hold(script.Ask(untilGoOn)), script.Say("First done."))
	s.Model.On("second task", script.Say("Second done."))
	a.Prompt("first task")
	s.rows("", session.Working)
	a.Keys("Left")
	a.Wait("esc back")
	a.Keys("n")
	a.WaitGone("esc to interrupt")
	a.Prompt("second task")
	s.rows("Second done.", session.Working, session.Done)
	thinking.Open()
	s.rows("Allow: until", session.Blocked, session.Done)
	s.alerted("needs you")
	a.Keys("Left")
	a.Wait("esc back")
	a.Choose("Up", "Enter")
	a.WaitAsking()
	s.rows("Allow: until", session.Blocked, session.Done)
	a.Approve()
	s.rows("", session.Working, session.Done)
	s.WriteFile("go-on", "")
	s.rows("First done.", session.Done, session.Done)
}

func TestTruthOfCodexWithoutPrompts(t *testing.T) {
	s, a := codexScene(t, "codex-no-prompt")
	s.Model.On("say hello", script.Say("Hello."))
	s.Model.On("look it over", script.Say(`{"findings":[],"overall_correctness":"patch is correct","overall_explanation":"No bugs."}`))
	thinking := script.NewGate()
	// A goal's turn has a prompt of Codex's own, without the objective.
	goal := s.Model.On("active thread goal", thinking.Hold(script.Say("Trying.")))
	a.Prompt("say hello")
	s.rows("Hello.", session.Done)
	a.Prompt("!" + untilGoOn)
	s.rows("", session.Working)
	s.WriteFile("go-on", "")
	s.rows("Hello.", session.Done)
	a.Prompt("/review look it over")
	s.rows("No bugs.", session.Done)
	a.Prompt("/goal the tests pass")
	s.rows("", session.Working)
	a.Wait("Pursuing goal")
	s.Until("the model holds the goal's turn", func() bool { return len(goal.Requests()) > 0 })
	a.Keys("Escape")
	s.rows("", session.Idle)
}

func TestTruthOfCodexThatBeginsWithAReview(t *testing.T) {
	s, a := codexScene(t, "codex-review-first")
	reviewing := script.NewGate()
	const verdict = `{"overall_correctness":"patch is incorrect","overall_explanation":"One bug.",
		"overall_confidence_score":1,"findings":[]}`
	s.Model.On("look it over", script.Shell("ls"), reviewing.Hold(script.Say(verdict)))
	a.Prompt("/review look it over")
	s.rows("", session.Working)
	reviewing.Open()
	s.rows("One bug.", session.Done)
	page := s.Run("muster", "show", sessions(s.Rig)[0].ID)
	if !strings.Contains(page, "One bug.") || !strings.Contains(page, "look it over") {
		t.Error(page)
	}
	a.Prompt("!" + untilGoOn)
	s.rows("", session.Working)
	s.WriteFile("go-on", "")
	s.rows("One bug.", session.Done)
}

func TestTruthOfCodexPlan(t *testing.T) {
	s, a := codexScene(t, "codex-plan")
	s.Model.On("make a plan", script.Say("<proposed_plan>\n# Add the export\n\n1. Write it\n</proposed_plan>"))
	a.Prompt("/plan")
	a.Wait("Plan mode")
	s.lookAway()
	a.Prompt("make a plan")
	a.Wait("Implement this plan?")
	s.rows("Plan: Add the export", session.Blocked)
	s.alerted("needs you in shop: Plan: Add the export")
	if page := s.Run("muster", "show", sessions(s.Rig)[0].ID); !strings.Contains(page, "Approve this plan?") {
		t.Error(page)
	}
	a.Keys("Escape")
	s.rows("Plan: Add the export", session.Done)
}

func TestTruthOfCodexTitle(t *testing.T) {
	r := New(t, Codex)
	r.WriteFile("~/editor", "#!/bin/sh\necho editing; until [ -e ~/edited ]; do sleep 0.1; done\n")
	r.Check(os.Chmod(r.Path("~/editor"), 0o700))
	r.Configure(Codex, `{"model": "unheard-of"}`)
	s := newScene(r, "codex-title", codexTranscripts)
	s.pane.Prompt("export EDITOR=~/editor")
	a := s.pane.Start(Codex)
	thinking, childThinks := script.NewGate(), script.NewGate()
	ask := func(command string) script.Step {
		return script.Tool("exec_command", script.Args{"cmd": command, "sandbox_permissions": "require_escalated",
			"justification": "May I?"})
	}
	s.Model.On("think first", thinking.Hold(ask("touch made")), script.Say("Made."))
	s.Model.On("hand it on", script.Tool("multi_agent_v1.spawn_agent", script.Args{"message": "Count the files"}), script.Say("Handed on."))
	s.Model.On("Count the files", childThinks.Hold(ask(untilGoOn)), script.Say("Counted."))
	a.Prompt("think first")
	s.rows("", session.Working)
	a.Keys("C-g")
	a.Wait("editing")
	thinking.Open()
	s.rows("Allow: touch made", session.Blocked)
	s.stays(session.Blocked)
	s.WriteFile("~/edited", "")
	a.Approve()
	s.rows("Made.", session.Done)

	a.Prompt("hand it on")
	a.Wait("Handed on.")
	childThinks.Open()
	a.WaitAsking()
	s.rows("Allow: until", session.Blocked)
	a.Approve()
	s.rows("", session.Working)
	if label := sessions(r)[0].Subagents[0].Label; label != "Count the files" {
		t.Errorf("the subagent is called %q", label)
	}
}

// stays looks often enough for a wrong reading of the pane to show.
func (s *scene) stays(state session.State) {
	s.T.Helper()
	for range 20 {
		if got := sessions(s.Rig)[0].State; got != state {
			s.Fatalf("the row went from %s to %s", state, got)
		}
	}
	s.rows("", state)
}

func TestTruthOfGeminisDialogs(t *testing.T) {
	s := newScene(New(t, Gemini), "gemini-dialogs", geminiTranscripts)
	s.Model.On("use it up", script.FailSaying(429, "You have exhausted your daily quota. limit: 0"))
	s.Model.On("go round", script.Shell("ls"), script.Shell("ls"), script.Shell("ls"), script.Shell("ls"), script.Shell("ls"))
	s.Model.On("Potential loop detected", slices.Repeat([]script.Step{script.Shell("ls")}, 10)...)
	s.Model.On("say hello", script.Shell("echo no; exit 3"), script.Say("Hello."))
	a := s.pane.Start(Gemini, "--yolo")
	s.lookAway()
	a.Prompt("use it up")
	s.rows("Usage limit reached", session.Waiting)
	a.Choose("2")
	s.rows("", session.Failed)
	a.Prompt("go round")
	s.rows("A potential loop", session.Waiting)
	s.alerted("needs you", "failed", "needs you")
	a.Keys("Escape")
	s.rows("", session.Idle)
	a.Prompt("say hello")
	s.rows("Hello.", session.Done)
	if page := s.Run("muster", "show", sessions(s.Rig)[0].ID); !strings.Contains(page, "Exit code 3") {
		t.Error(page)
	}
	a.Keys("!")
	a.Wait("shell mode")
	a.Prompt(untilGoOn)
	s.rows("", session.Working)
	s.WriteFile("go-on", "")
	s.rows("Hello.", session.Done)
}

func TestTruthAtStart(t *testing.T) {
	for agent, c := range map[Agent]struct {
		trust []string
		next  string
	}{
		Claude: {[]string{"Down", "Enter"}, "Use this project's MCP servers?"},
		Codex:  {[]string{"Enter"}, "Hooks need review"},
		Gemini: {},
		Pi:     {},
	} {
		t.Run(string(agent), func(t *testing.T) {
			s := newScene(New(t, agent), string(agent)+"-trust", "")
			s.WriteFile("~/new/.mcp.json", `{"mcpServers":{"db":{"command":"true"}}}`)
			s.WriteFile("~/new/.pi/settings.json", `{}`)
			s.Run("git", "init", "-q", s.Path("~/new"))
			s.lookAway()
			s.pane.Prompt("cd ~/new; " + string(agent))
			s.rows("Trust this folder?", session.Waiting)
			s.alerted("needs you in new: Trust this folder?")
			if c.next != "" {
				s.pane.Choose(c.trust...)
				s.rows(c.next, session.Waiting)
			}
		})
	}
}

func TestTruthOfPiBetweenTurns(t *testing.T) {
	s := newScene(New(t, Pi), "pi-no-turn", piTranscripts)
	summing := script.NewGate()
	s.Model.On("say hello", script.Say("Hello."))
	s.Model.On("Create a structured summary", summing.Hold(script.Say("A summary.")))
	a := s.pane.Start(Pi)
	a.Prompt("say hello")
	s.rows("Hello.", session.Done)
	a.Prompt("!" + untilGoOn)
	s.rows("!until", session.Working)
	s.WriteFile("go-on", "")
	s.rows("Hello.", session.Done)
	a.Prompt("/tree")
	a.Wait("Session Tree")
	a.Choose("Up", "Up", "Enter")
	a.Wait("Summarize")
	a.Choose("Down", "Enter")
	s.rows("Summarizing", session.Working)
	a.Keys("Escape")
	s.rows("Hello.", session.Done)
}

func TestTruthOfOpencodesOverflow(t *testing.T) {
	s := newScene(New(t, Opencode1), "opencode-overflow", "")
	refused := false
	s.Model.On("read it all", script.Shell("ls"), script.Chosen(func(script.Request) script.Step {
		if refused {
			return script.Say("Read.")
		}
		refused = true
		return script.FailSaying(400, "This model's maximum context length is 1000 tokens (context_length_exceeded).")
	}))
	a := s.pane.Start(Opencode1)
	s.lookAway()
	a.Prompt("read it all")
	a.Wait("Compaction")
	s.rows("", session.Done)
	for _, b := range s.boards() {
		if strings.Contains(stage.Outline(b), string(session.Failed)) {
			t.Error("the row read failed")
		}
	}
	s.alerted()
}

func TestTruthOfClaudesCd(t *testing.T) {
	r := New(t, Claude)
	r.Run("muster", "install")
	r.Run("git", "init", "-q", r.Path("~/other"))
	r.Model.On("say hello", script.Say("Hello."))
	a := r.Start(Claude)
	a.Prompt("say hello")
	inState(r, a.Pane, session.Done)
	a.Prompt("/cd ../other")
	a.Wait("Yes")
	a.Choose("Down", "Enter")
	r.Until("the row moves", func() bool { return status(r).Cards[0].Name == "other" })
	if page := r.Run("muster", "show", sessions(r)[0].ID); strings.Contains(page, "missing") {
		t.Error(page)
	}
}
