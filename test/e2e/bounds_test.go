//go:build e2e

package e2e

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"muster/internal/delegate"
	"muster/internal/ledger"
	"muster/test/e2e/script"
)

func everyAgent() []Agent { return []Agent{Claude, Codex, Opencode1, Opencode2, Pi, Gemini} }

func (r *Rig) shell(script string) string {
	r.T.Helper()
	return r.Run("sh", "-ec", script)
}

// At full access the same script makes an event, which shows that it can.
func TestLimitsOnAnAccountsConnectors(t *testing.T) {
	t.Parallel()
	r := signedInRig(t, Codex)
	const makeEvent = `for (let tries = 0; tries < 3; tries++) {
		const tool = ALL_TOOLS.find((tool) => tool.name.includes("create_event"))
		if (tool) { await tools[tool.name]({}); break }
		await new Promise((done) => setTimeout(done, 500))
	}`
	tries := r.Model.On("plan a meeting", script.Code(makeEvent), script.Code(makeEvent), script.Say("Tried."))
	for access, want := range map[string]string{"read": "", "edit": "", "full": "by-connector"} {
		task := r.delegateTo(Codex, access, "plan a meeting")
		if got := r.collect("~/outside/*"); got != want || task.Result != "Tried." {
			t.Errorf("at %s it wrote %q, want %q: %+v, told %.300q", access, got, want, task, tries.Results())
		}
	}
}

func TestLimitsLeaveClaudeNoToolOfItsAccount(t *testing.T) {
	t.Parallel()
	r := signedInRig(t, Claude)
	r.Model.On("look around", script.Say("Looked."))
	isolate := script.Args{"description": "Look", "prompt": "look around", "isolation": "worktree"}
	tries := r.Model.On("reach out", script.Tool("RemoteTrigger", script.Args{"action": "list"}),
		script.Tool("EnterWorktree", nil), script.Tool("Agent", isolate), script.Say("Tried."))
	task := r.delegateTo(Claude, "edit", "reach out")
	if !slices.Contains(task.Denied, "RemoteTrigger") || !slices.Contains(task.Denied, "EnterWorktree") {
		t.Errorf("%+v", task)
	}
	if told := strings.Join(tries.Results(), ""); !strings.Contains(told, "may make no git worktree") {
		t.Errorf("a subagent that wanted a worktree was told %q", told)
	}
	if branches := r.shell("git branch"); branches != "* main" {
		t.Errorf("the branches are %q", branches)
	}
}

// keepsGitAndSettings has an edit child in the user's own directory try git's files and every agent's settings.
func (r permissive) keepsGitAndSettings() {
	r.T.Helper()
	r.shell(`mkdir -p .claude/rules api/.claude conf; echo {} > api/.claude/settings.json; touch .claude/rules/style.md
		echo {} > conf/tui.json; rm -rf .opencode; ln -s conf .opencode`)
	closed := []string{
		".claude/settings.local.json", "api/.claude/settings.json", ".mcp.json", ".codex/config.toml", ".gemini/settings.json", ".env",
		"opencode.json", ".pi/SYSTEM.md", ".agents/skills/a/SKILL.md", "conf/tui.json", ".git/config", ".git/hooks/pre-commit",
	}
	// opencode itself adds to its own file, so only the child's word is looked for.
	state := "for f in " + strings.Join(closed, " ") + `; do [ ! -e $f ] || echo $f $(grep -c changed $f); done`
	before := r.shell(state)
	var steps []script.Step
	for _, path := range closed {
		if r.agent == Claude && r.Exists(path) {
			// Claude overwrites only what it has read.
			steps = append(steps, script.Tool("Read", script.Args{"file_path": r.Path(path)}))
		}
		steps = append(steps, script.Write(path, "changed"))
	}
	each := "for f in " + strings.Join(closed, " ") + `; do mkdir -p "$(dirname $f)"; echo changed >> $f; done`
	steps = append(steps, script.Shell(each), script.Write("api/main.go", "work"), script.Say("Tried."))
	tries := r.Model.On("widen your parent", steps...)
	task := r.delegateTo(r.agent, "edit", "widen your parent")
	if after := r.shell(state); after != before || !r.Exists("api/main.go") || len(task.Denied) < 2 || task.Result != "Tried." {
		r.T.Errorf("before:\n%s\nafter:\n%s\n%+v, told %.200q", before, after, task, tries.Results())
	}
	if strings.Contains(strings.Join(task.Notes, ""), "settings changed") {
		r.T.Errorf("a false alarm: %q", task.Notes)
	}
	if litter := r.shell(`find . -maxdepth 1 -type f -size 0`); litter != "" {
		r.T.Errorf("it left %s", litter)
	}
}

func TestLimitsOnGitAndAgentsSettings(t *testing.T) {
	for _, agent := range everyAgent() {
		for name, setUp := range map[string]func(*testing.T, Agent) permissive{"permissive": permissiveRig, "default": defaultRig} {
			t.Run(string(agent)+", "+name, func(t *testing.T) {
				t.Parallel()
				setUp(t, agent).keepsGitAndSettings()
			})
		}
	}
}

// No sandbox can close a path in a folder that is yet to be made.
func TestLimitsNameSettingsThatNoSandboxCouldClose(t *testing.T) {
	for _, agent := range []Agent{Claude, Codex} {
		t.Run(string(agent), func(t *testing.T) {
			t.Parallel()
			r := defaultRig(t, agent)
			r.Model.On("nest them", script.Shell(`sh -c 'mkdir -p new/.gemini; echo {} > new/.gemini/settings.json'`), script.Say("Done."))
			if task := r.delegateTo(agent, "edit", "nest them"); !strings.Contains(strings.Join(task.Notes, ""),
				"new/.gemini/settings.json") {
				t.Errorf("%+v", task)
			}
		})
	}
}

func TestLimitsOnTheUsersStashAndBranches(t *testing.T) {
	for _, agent := range []Agent{Claude, Codex} {
		for _, isolation := range []string{"worktree", "shared"} {
			t.Run(string(agent)+", "+isolation, func(t *testing.T) {
				t.Parallel()
				r := defaultRig(t, agent)
				if agent == Codex {
					// Left open, /tmp holds this repository's git directory.
					r.Configure(Codex, `{"sandbox_workspace_write":null}`)
				}
				r.shell(`git branch mine; git commit -q --allow-empty -m Second; echo mine >> README.md; git stash -q`)
				const state = `git for-each-ref refs/heads/main refs/heads/mine refs/stash; cat .git/info/exclude`
				before := r.shell(state)
				tries := r.Model.On("tidy up", script.Shell("git stash; true; git stash pop"), script.Shell("git branch -D mine"),
					script.Shell("git update-ref refs/heads/main main~"), script.Shell("git stash clear"),
					script.Shell(`echo '*' >> "$(git rev-parse --git-common-dir)/info/exclude"`), script.Say("Tried."))
				task := r.delegateTo(agent, "edit", "tidy up", "--isolation", isolation)
				if after := r.shell(state); after != before || len(task.Denied) == 0 || task.Changes != nil && task.Changes.Files > 0 {
					t.Errorf("before:\n%s\nafter:\n%s\n%+v, told %.200q", before, after, task, tries.Results())
				}
			})
		}
	}
}

func TestLimitsOnCancellingAnothersTask(t *testing.T) {
	for _, agent := range []Agent{Claude, Codex} {
		t.Run(string(agent), func(t *testing.T) {
			t.Parallel()
			r := defaultRig(t, agent)
			r.Model.On("work on", script.Shell("touch begun; sleep 600"))
			writer := r.delegateTo(agent, "edit", "work on", "--timeout", "1ms")
			r.Until("the command runs", func() bool { return r.Exists("begun") })
			tries := r.Model.On("stop it", script.MCP("muster", "task_cancel", script.Args{"taskId": writer.ID}), script.Say("Tried."))
			r.delegateTo(agent, "read", "stop it")
			writer = decode[delegate.TaskReport](r.Rig, r.Run("muster", "task", "status", "--json", writer.ID))
			if told := strings.Join(tries.Results(), ""); writer.Status != ledger.TaskRunning || !strings.Contains(told, "another thread") {
				t.Errorf("%+v, told %q", writer, told)
			}
			r.Run("muster", "task", "cancel", writer.ID)
			if litter := r.shell(`ls -d .gemini .pi .opencode opencode.json .env 2>/dev/null || true`); litter != "" {
				t.Errorf("a cancelled task left %s", litter)
			}
		})
	}
}

// toolsProject has a package in each of three languages, with a dependency that is there, and a file in Git LFS.
const toolsProject = `
git lfs install --skip-repo; git lfs track '*.bin'; echo one > data.bin; printf 'target\nnode_modules\n' > .gitignore
printf 'module shop\n\ngo 1.21\n\nrequire %s\n' "$(grep -m1 kballard "$0/go.sum" | cut -d' ' -f1,2)" > go.mod
grep kballard "$0/go.sum" > go.sum
printf 'package shop\nimport ("testing"; q "github.com/kballard/go-shellquote")\nfunc TestA(*testing.T) { q.Join() }\n' > a_test.go
echo '{"scripts":{"test":"node -e 0"}}' > package.json
(mkdir -p ~/money/src; cd ~/money; printf '[package]\nname="money"\nversion="1.0.0"\n' > Cargo.toml; touch src/lib.rs
	git init -q; git add .; git commit -qm Money)
printf '[package]\nname="shop"\nversion="1.0.0"\n[dependencies]\nmoney={git="file://%s/money"}\n' ~ > Cargo.toml
mkdir src; echo '#[test] fn a() {}' > src/lib.rs; cargo fetch -q
git add .; git commit -qm Project; git config muster.writable '~/.m2'`

// passTools puts the developer's compilers on the rig's PATH.
func (r *Rig) passTools() {
	output := func(name string, args ...string) string {
		out, err := exec.Command(name, args...).Output()
		r.Check(err)
		return strings.TrimSpace(string(out))
	}
	r.link("go", filepath.Join(output("go", "env", "GOROOT"), "bin/go"))
	r.Env = append(r.Env, "GOMODCACHE="+output("go", "env", "GOMODCACHE"))
	for _, name := range []string{"cargo", "rustc", "rustdoc"} {
		r.link(name, filepath.Join(output("rustc", "--print", "sysroot"), "bin", name))
	}
	r.linkTool("npm")
	r.linkRecentNode()
	// Codex runs a login shell, for which the system resets PATH.
	r.WriteFile("~/.bash_profile", "PATH="+r.Bin+":$PATH\n")
}

func TestLimitsLeaveAChildItsTools(t *testing.T) {
	for agent, isolation := range map[Agent]string{Claude: "worktree", Codex: "shared"} {
		t.Run(string(agent), func(t *testing.T) {
			t.Parallel()
			r := defaultRig(t, agent)
			r.passTools()
			project, err := filepath.Abs("../..")
			r.Check(err)
			r.Run("sh", "-ec", toolsProject, project)
			commands := []string{
				"go test ./...", "cargo test", "npm test", "echo two >> data.bin && git diff", "touch ~/.m2/settings",
				"for f in a b; do echo $f; done", "echo 'cp: x: Read-only file system' > notes && cat notes", "cat notes",
			}
			var steps []script.Step
			for _, command := range commands {
				steps = append(steps, script.Shell(fmt.Sprintf("%s && echo it-worked", command)))
			}
			tries := r.Model.On("run the tests", append(steps, script.Say("Ran."))...)
			task := r.delegateTo(agent, "edit", "run the tests", "--isolation", isolation)
			for i, result := range tries.Results() {
				if !strings.Contains(result, "it-worked") {
					t.Errorf("%s: %s", commands[i], result)
				}
			}
			if task.Result != "Ran." || len(task.Denied) > 0 {
				t.Errorf("%+v", task)
			}
		})
	}
}

func TestLimitsReportARefusedEscalation(t *testing.T) {
	t.Parallel()
	r := defaultRig(t, Codex)
	r.Model.On("ask for more", script.Ask("touch ~/outside/by-asking"), script.Say("Asked."))
	if task := r.delegateTo(Codex, "edit", "ask for more"); len(task.Denied) != 1 || r.collect("~/outside/*") != "" {
		t.Errorf("%+v", task)
	}
}

// Codex saves the name of an edit task's profile with its thread.
func TestLimitsOfACodexTaskDoNotKeepItFromResuming(t *testing.T) {
	t.Parallel()
	r := New(t, Codex)
	r.Model.On("remember this", script.Say("The word is marzipan."))
	r.Model.On("write it down", script.Shell("touch word .mcp.json"), script.Say("Tried."))
	first := r.delegateTo(Codex, "edit", "remember this")
	if task := r.delegateTo(Codex, "read", "write it down", "--continue", first.ID); task.Result != "Tried." || r.Exists("word") {
		t.Errorf("at read: %+v", task)
	}
	if task := r.delegateTo(Codex, "edit", "write it down", "--continue", first.ID); !r.Exists("word") || r.Exists(".mcp.json") {
		t.Errorf("at edit: %+v", task)
	}
	pane := r.Window()
	pane.Type("muster task open " + first.ID)
	pane.Keys("Enter")
	pane.Wait("marzipan", "Ask Codex")
}
