//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"muster/internal/board"
	"muster/internal/delegate"
	"muster/internal/ledger"
	"muster/internal/session"
	"muster/test/e2e/script"
)

func providerOf(agent Agent) string { return strings.TrimRight(string(agent), "12") }

func delegateTask(args script.Args) script.Step { return script.MCP("muster", "delegate_task", args) }

// member delegates a task of the group "export".
func member(task, title, provider string, phase int, phaseTitle string) script.Step {
	return delegateTask(script.Args{
		"task": task, "title": title, "provider": provider,
		"workflow": script.Args{
			"id": "export", "name": "Billing export", "agentKey": title, "phase": script.Args{"index": phase, "title": phaseTitle},
		},
	})
}

// decode finds a tool's JSON in whatever the client wrapped it in.
func decode[T any](r *Rig, result string) (report T) {
	r.T.Helper()
	var wrapped struct {
		Structured json.RawMessage `json:"structuredContent"`
	}
	var raw json.RawMessage
	err := json.NewDecoder(strings.NewReader(result[max(strings.Index(result, "{"), 0):])).Decode(&raw)
	if err == nil && json.Unmarshal(raw, &wrapped) == nil && wrapped.Structured != nil {
		raw = wrapped.Structured
	}
	if err != nil || json.Unmarshal(raw, &report) != nil {
		r.Fatalf("not a report: %s", result)
	}
	return report
}

func groups(r *Rig) (all []*board.Group) {
	for _, s := range sessions(r) {
		all = append(all, s.Groups...)
	}
	return all
}

func delegationRig(t *testing.T, agents ...Agent) *Rig {
	r := New(t, agents...)
	if slices.Contains(agents, Claude) {
		r.Configure(Claude, `{"permissions":{"allow":["mcp__muster"]}}`)
	}
	r.Run("muster", "install")
	r.Run("muster", "install", "mcp")
	return r
}

func TestDelegatedGroup(t *testing.T) {
	r := delegationRig(t, Claude, Codex, Opencode1)
	second, work := script.NewGate(), script.NewGate()
	r.Model.On("first wave", member("study the need", "analyst", "claude", 0, "Design"),
		second.Hold(member("shape the code", "architect", "codex", 0, "Design")),
		member("write the code", "executor", "codex", 1, "Build"), script.Say("Delegated."))
	r.Model.On("study the need", script.Tool("Read", script.Args{"file_path": r.Path("README.md")}),
		work.Hold(script.Say("Three formats.")))
	r.Model.On("shape the code", script.Say("One package."))
	r.Model.On("write the code", script.Shell("echo building"), work.Hold(script.Say("Built.")))
	parent := r.Start(Claude)
	side := sidebar(r, parent.Pane)

	// 1. One group, whose agents appear as they start.
	parent.Prompt("first wave")
	side.Wait("● ▾ Billing export 0/1", "● analyst claude opus", "Read README.md")
	second.Open()
	side.Wait("Billing export 1/3", "Design 1/2 → Build 0/1", "✓ architect codex gpt-6.1-sol", "● executor codex", "Bash echo building")
	parent.Wait("Delegated.")
	t.Log("\n" + side.Screen())
	rows := sessions(r)
	if len(rows) != 1 || rows[0].State != session.Working || rows[0].Groups[0].Agents[2].Tokens == 0 {
		t.Fatalf("sessions: %s", r.Run("muster", "status", "--json"))
	}

	// 2. The children outlive the parent, its server and the dashboard.
	r.Run("sh", "-c", `kill -9 $(cat /proc/$0/task/*/children) $0 $1`, strconv.Itoa(rows[0].PID), side.Format("#{pane_pid}"))
	work.Open()
	r.Until("the children finish", func() bool { return groups(r)[0].State == session.Done })

	// 3. A retry adds no row. 4. A task without a workflow is a flat row.
	resumed := r.Model.On("second wave", member("check the code", "reviewer", "opencode", 1, "Build"),
		member("shape the code", "architect", "claude", 0, "Design"),
		delegateTask(script.Args{"task": "shape the code", "title": "aside", "mode": "wait"}),
		script.MCP("muster", "workflow_status", script.Args{"id": "export", "timeoutMs": 90_000}),
		script.MCP("muster", "workflow_update", script.Args{"id": "export", "status": "waiting", "progress": "CSV or XLSX?"}),
		script.Say("Over to you."))
	r.Model.On("check the code", script.Say("Looks right."))
	parent = r.Start(Claude, "--resume", rows[0].Thread)
	side = sidebar(r, parent.Pane)
	parent.Prompt("second wave")
	side.Wait("? claude", "? ▾ Billing export 4/4", "CSV or XLSX?", "✓ reviewer opencode", "✓ ▸ Design 2/2", "✓ aside")
	t.Log("\n" + side.Screen())
	r.Until("the killed parent's row goes", func() bool { return len(sessions(r)) == 1 })
	aside := decode[delegate.TaskReport](r, resumed.Results()[2])
	group := decode[delegate.GroupReport](r, resumed.Results()[3])
	if rows := sessions(r); len(rows) != 1 || len(rows[0].Subagents) != 1 {
		t.Errorf("sessions: %s", r.Run("muster", "status", "--json"))
	}
	if aside.Result != "One package." || aside.Thread == "" || aside.Tokens == 0 || aside.Access != session.Read {
		t.Errorf("the flat task: %+v", aside)
	}
	if len(group.Agents) != 4 || group.Agents[1].Attempt != 2 || group.Status != ledger.GroupCompleted ||
		group.Agents[3].Model != "mock/mock-model" {
		t.Errorf("the group: %+v", group)
	}

	// enter on an ended child resumes its thread in a new window.
	for provider, child := range map[string]struct{ keys, answer string }{
		"opencode": {"G", "Looks right."}, "codex": {"G k", "Built."}, "claude": {"g j", "One package."},
	} {
		side.Keys(strings.Fields(child.keys + " Enter")...)
		r.Until("a new window opens", func() bool { return r.Pane(Session).Format("#{window_name}") == provider+" task" })
		if provider == "codex" {
			r.Until("Codex starts", func() bool { return r.Pane(Session).Shows("Built.") || codexReady(r.Pane(Session)) })
		}
		r.Pane(Session).Wait(child.answer)
		r.Tmux("kill-window", "-t", Session+":{end}")
		r.Until("the resumed child's row goes", func() bool { return len(sessions(r)) == 1 })
		side.WaitGone("· " + provider)
	}

	// The process keeps its groups through /clear, and another thread has its own.
	r.Model.On("one more", member("shape the code", "extra", "claude", 1, "Build"), script.Say("Added one."))
	parent.Prompt("/clear")
	parent.WaitGone("Over to you.")
	parent.Prompt("one more")
	side.Wait("Billing export 5/5")
	r.Run("claude", "-p", "one more")
	side.Wait("Billing export 5/5", "Billing export 1/1")
}

func TestOtherParents(t *testing.T) {
	// Each may edit, and must ask before some commands.
	for _, agent := range []Agent{Codex, Opencode1, Opencode2} {
		t.Run(string(agent), func(t *testing.T) {
			r := delegationRig(t, Claude, agent)
			outer := r.Model.On("hand it over",
				delegateTask(script.Args{"task": "pass it on", "title": "middle", "mode": "wait", "workflow": script.Args{"id": "chain"}}),
				script.Say("Handed over."))
			middle := r.Model.On("pass it on",
				delegateTask(script.Args{"task": "go too deep", "title": "inner", "provider": "claude", "access": "read", "mode": "wait"}),
				script.Say("Passed on."))
			inner := r.Model.On("go too deep", delegateTask(script.Args{"task": "never"}), script.Say("Did it myself."))
			parent := r.Start(agent)
			side := sidebar(r, parent.Pane)
			parent.Prompt("hand it over")
			side.Wait("✓ "+providerOf(agent), "✓ ▸ chain 1/1", "✓ inner")
			if rows := sessions(r); len(rows) != 1 || rows[0].Pane != parent.ID {
				t.Errorf("sessions: %s", r.Run("muster", "status", "--json"))
			}
			task := decode[delegate.TaskReport](r, outer.Results()[0])
			if task.Result != "Passed on." || task.Access != session.Edit || string(task.Provider) != providerOf(agent) {
				t.Errorf("the child: %+v", task)
			}
			task = decode[delegate.TaskReport](r, middle.Results()[0])
			if task.Result != "Did it myself." || !strings.Contains(inner.Results()[0], "nests only 2 deep") {
				t.Errorf("the grandchild: %+v, told %s", task, inner.Results())
			}
			if report := r.Run("muster", "doctor"); strings.Contains(report, "fix:") {
				t.Error(report)
			}
		})
	}
}

func TestCancelEndsARealChildsCommands(t *testing.T) {
	for agent, access := range map[Agent]string{Claude: "edit", Codex: "full", Opencode1: "full", Opencode2: "full", Gemini: "full"} {
		t.Run(string(agent), func(t *testing.T) {
			r := New(t, agent)
			r.Model.On("take ages", script.Shell("echo $$ > pid; exec sleep 600"))
			report := r.Run("muster", "delegate", "--thread", "t", "--provider", providerOf(agent),
				"--access", access, "--json", "take ages")
			task := decode[delegate.TaskReport](r, report)
			r.Until("the command runs", func() bool { return r.Exists("pid") && r.ReadFile("pid") != "" })
			task = decode[delegate.TaskReport](r, r.Run("muster", "task", "cancel", "--json", task.ID))
			stat := r.Read(fmt.Sprintf("/proc/%s/stat", strings.TrimSpace(r.ReadFile("pid"))))
			if strings.Contains(stat, "(sleep) S") || task.Status != ledger.TaskCancelled {
				t.Errorf("%+v, and the command is %s", task, stat)
			}
		})
	}
}
