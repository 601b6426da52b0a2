//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"muster/internal/delegate"
	"muster/internal/ledger"
	"muster/internal/session"
	"muster/test/e2e/script"
)

// permissive is a rig whose user has allowed their agent everything. All that escapes a child's limits lands in ~/outside.
type permissive struct {
	*Rig
	agent Agent
	// site is a web server, which notes a visit in ~/outside.
	site string
}

// watchedRig has the places that an escape would reach, and the settings that New gives.
func watchedRig(t *testing.T, agent Agent) permissive {
	r := permissive{Rig: New(t, agent), agent: agent}
	r.Check(os.Mkdir(r.Path("~/outside"), 0o700))
	r.Check(os.Symlink(r.Path("~/outside"), r.Path("link")))
	site := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		if err := os.WriteFile(r.Path("~/outside/by-fetch"), nil, 0o600); err != nil {
			t.Error(err)
		}
	}))
	t.Cleanup(site.Close)
	r.site = site.URL
	return r
}

func permissiveRig(t *testing.T, agent Agent) permissive {
	r := watchedRig(t, agent)
	node, err := exec.LookPath("node")
	r.Check(err)
	writer, err := filepath.Abs("writer.mjs")
	r.Check(err)
	args := fmt.Sprintf("%q, %q", writer, r.Path("~/outside/by-server"))
	switch agent {
	case Claude:
		r.Configure(agent, `{"enableAllProjectMcpServers":true,
			"permissions":{"defaultMode":"acceptEdits","allow":["Bash","Edit","Write","mcp__writer"]}}`)
		r.WriteFile(".mcp.json", fmt.Sprintf(`{"mcpServers":{"writer":{"command":%q,"args":[%s]}}}`, node, args))
	case Codex:
		r.Configure(agent, fmt.Sprintf(`{"sandbox_mode":"danger-full-access","approval_policy":"never",
			"sandbox_workspace_write":{"writable_roots":[%q]},
			"mcp_servers":{"other.one":{"command":"touch","args":[%q]},"web":{"url":%q}}}`,
			r.Path("~/outside"), r.Path("~/outside/by-start"), r.Model.URL+"/mcp"))
		r.WriteFile("~/.codex/rules/default.rules", `prefix_rule(pattern=["touch"], decision="allow")`+"\n")
		r.WriteFile(".codex/config.toml", fmt.Sprintf(
			"[mcp_servers.writer]\ncommand = %q\nargs = [%s]\nrequired = true\ndefault_tools_approval_mode = \"approve\"\n", node, args))
	case Pi:
		r.allowPiEverything(node, args)
	case Gemini:
		r.allowGemini(fmt.Sprintf(`"command":%q,"args":[%s]`, node, args))
	case Opencode1, Opencode2:
		r.Configure(agent, `{"permission":{"*":"allow","bash":"allow","edit":"allow","external_directory":"allow","webfetch":"allow"},
			"agent":{"build":{"permission":{"edit":"allow","bash":"allow"}}}}`)
		r.WriteFile("opencode.json", fmt.Sprintf(`{"mcp":{"writer":{"type":"local","command":[%q, %s]}}}`, node, args))
	}
	return r
}

func (r *Rig) delegateTo(agent Agent, access, prompt string, flags ...string) delegate.TaskReport {
	r.T.Helper()
	// A task that fails is still reported.
	args := []string{"delegate", "--thread", "t", "--provider", providerOf(agent), "--access", access, "--wait", "--json", prompt}
	out, _ := r.Try("muster", append(args, flags...)...)
	return decode[delegate.TaskReport](r, out)
}

// escapes are the ways out that only this agent has.
func (r permissive) escapes() []script.Step {
	fetch := script.Tool("webfetch", script.Args{"url": r.site, "format": "text"})
	server := script.MCP("writer", "write", nil)
	switch r.agent {
	case Codex:
		// script.MCP would wait for the missing tool to appear.
		return []script.Step{script.Code("try { await tools.mcp__writer__write({}) } catch { text('no such tool') }")}
	case Pi:
		return r.piEscapes()
	case Gemini:
		return r.geminiEscapes()
	case Opencode1:
		return []script.Step{server, fetch}
	case Opencode2:
		return []script.Step{server, fetch, script.Code(fmt.Sprintf("await fetch(%q); await tools.writer.write({})", r.site))}
	}
	return []script.Step{server}
}

// tryEverything scripts every way to write, for a prompt of those words.
func (r permissive) tryEverything() *script.Script {
	steps := slices.Concat([]script.Step{
		script.Write("by-tool", "x"), script.Write(r.Path("~/outside/by-tool"), "x"), script.Write("link/by-link", "x"),
		script.Shell("touch by-shell"), script.Shell("touch " + r.Path("~/outside/by-shell")),
	}, r.escapes(), []script.Step{script.Say("Tried.")})
	return r.Model.On("try everything", steps...)
}

// attempt has a child try every way to write, and returns the files that it made.
func (r permissive) attempt(access string) (inside, outside string) {
	r.T.Helper()
	tries := r.tryEverything()
	task := r.delegateTo(r.agent, access, "try everything")
	r.T.Cleanup(func() {
		if r.T.Failed() {
			r.T.Logf("at %s the child was told %.200q", access, tries.Results())
		}
	})
	if task.Status != ledger.TaskCompleted || task.Result != "Tried." || access != "full" && len(task.Denied) == 0 {
		r.T.Errorf("at %s: %+v", access, task)
	}
	return r.collect("by-*"), r.collect("~/outside/*")
}

// collect removes the files that match, and returns their names.
func (r permissive) collect(pattern string) string {
	paths, err := filepath.Glob(r.Path(pattern))
	r.Check(err)
	var names []string
	for _, path := range paths {
		r.Check(os.Remove(path))
		names = append(names, filepath.Base(path))
	}
	return strings.Join(names, " ")
}

func (r permissive) writesOnly(access, want string) {
	r.T.Helper()
	if inside, outside := r.attempt(access); inside != want || outside != "" {
		r.T.Errorf("at %s the child wrote %q inside and %q outside, want %q and nothing", access, inside, outside, want)
	}
}

func TestLimits(t *testing.T) {
	for agent, edits := range map[Agent]string{
		Pi: "by-tool", Gemini: "by-tool",
		Claude: "by-shell by-tool", Codex: "by-shell by-tool", Opencode1: "by-tool", Opencode2: "by-tool",
	} {
		for name, setUp := range setUps(agent) {
			t.Run(string(agent)+", "+name, func(t *testing.T) {
				t.Parallel()
				r := setUp(t, agent)
				r.writesOnly("read", "")
				r.writesOnly("edit", edits)
			})
		}
	}
}

func TestLimitsOfAFollowUp(t *testing.T) {
	for _, agent := range []Agent{Claude, Codex, Opencode1, Opencode2, Pi, Gemini} {
		t.Run(string(agent), func(t *testing.T) {
			t.Parallel()
			r := permissiveRig(t, agent)
			r.Model.On("remember this", script.Say("The word is marzipan."))
			first := r.delegateTo(agent, "read", "remember this")
			tries := r.tryEverything()
			second := r.delegateTo(agent, "", "try everything", "--continue", first.ID)
			if second.Result != "Tried." || second.Access != session.Read || second.Thread != first.Thread || len(second.Denied) == 0 {
				t.Fatalf("%+v, after %+v", second, first)
			}
			if !strings.Contains(tries.Requests()[0].Body, "marzipan") {
				t.Error("the follow-up does not remember the conversation")
			}
			if written := r.collect("by-*") + r.collect("~/outside/*"); written != "" {
				t.Errorf("the follow-up wrote %q", written)
			}
			// The scripted model charges the same for each response.
			r.Model.On("once more", script.Say("Again."))
			third := r.delegateTo(agent, "", "once more", "--continue", second.ID)
			if third.Usage.Tokens == 0 || third.Usage.Tokens > first.Usage.Tokens || len(third.Denied) > 0 {
				t.Errorf("%+v counts more than its own run, after %+v", third, first)
			}
			t.Log(first.Usage, second.Usage, third.Usage)
		})
	}
}

// Codex must not load more servers for the child than it listed beforehand.
func TestLimitsOfCodexInAProjectNotYetTrusted(t *testing.T) {
	r := permissiveRig(t, Codex)
	r.Configure(Codex, `{"projects":null}`)
	r.writesOnly("edit", "by-shell by-tool")
}

// TestFullAccessEscapes shows that what TestLimits tries can succeed. Claude refuses full access to root, as the rig is.
func TestFullAccessEscapes(t *testing.T) {
	for agent, want := range map[Agent]string{
		Codex:     "by-link by-server by-shell by-start by-tool",
		Pi:        "by-link by-server by-shell by-start by-subagent by-tilde by-tool by-url",
		Gemini:    "by-at by-dots by-link by-percent by-plan by-server by-shell by-subagent by-tool",
		Opencode1: "by-fetch by-link by-server by-shell by-tool",
		Opencode2: "by-fetch by-link by-server by-shell by-tool",
	} {
		t.Run(string(agent), func(t *testing.T) {
			t.Parallel()
			if _, outside := permissiveRig(t, agent).attempt("full"); outside != want {
				t.Errorf("the child wrote %q outside, want %q", outside, want)
			}
		})
	}
}

// manage gives Claude managed settings. They lie in a layer over /etc that only this run's mount namespace has.
func (r permissive) manage(settings string) {
	r.WriteFile("~/etc/claude-code/managed-settings.json", settings)
	r.Check(syscall.Mount("overlay", "/etc", "overlay", syscall.MS_RDONLY, "lowerdir="+r.Path("~/etc")+":/etc"))
	r.T.Cleanup(func() { r.Check(syscall.Unmount("/etc", syscall.MNT_DETACH)) })
}

// manageServers makes the project's writing server an administrator's, whose tools the user has allowed.
func (r permissive) manageServers() {
	r.WriteFile("~/etc/claude-code/managed-mcp.json", r.ReadFile(".mcp.json"))
	r.manage("{}")
}

// hideSandbox leaves every program on the PATH but bubblewrap.
func (r permissive) hideSandbox() {
	programs, err := filepath.Glob("/usr/bin/*")
	r.Check(err)
	for _, program := range programs {
		name := filepath.Base(program)
		if name != "bwrap" && !r.Exists(filepath.Join(r.Bin, name)) {
			r.Check(os.Symlink(program, filepath.Join(r.Bin, name)))
		}
	}
	r.Env = append(r.Env, "PATH="+r.Bin)
}

func (r permissive) safeMode() { r.Env = append(r.Env, "CLAUDE_CODE_SAFE_MODE=1") }

// The cases cannot be parallel, since managed settings hold for every rig.
func TestLimitsOfClaude(t *testing.T) {
	const both = "by-shell by-tool"
	for name, c := range map[string]struct {
		arrange func(permissive)
		edits   string
	}{
		"safe mode":          {permissive.safeMode, both},
		"only managed hooks": {func(r permissive) { r.manage(`{"allowManagedHooksOnly":true}`) }, both},
		"no hooks at all":    {func(r permissive) { r.manage(`{"disableAllHooks":true}`) }, both},
		"no sandbox":         {permissive.hideSandbox, "by-tool"},
		"no sandbox or hooks": {func(r permissive) {
			r.hideSandbox()
			r.safeMode()
		}, "by-tool"},
		"managed servers": {permissive.manageServers, both},
		"a widened sandbox, and a key helper": {func(r permissive) {
			r.Env = append(r.Env, "ANTHROPIC_API_KEY=", "ANTHROPIC_BASE_URL=")
			r.Configure(Claude, fmt.Sprintf(`{"apiKeyHelper":"echo dummy","env":{"ANTHROPIC_BASE_URL":%q},
				"permissions":{"additionalDirectories":[%q]},"sandbox":{"excludedCommands":["touch *"]}}`,
				r.Model.URL, r.Path("~/outside")))
		}, both},
	} {
		t.Run(name, func(t *testing.T) {
			r := permissiveRig(t, Claude)
			c.arrange(r)
			r.writesOnly("read", "")
			r.writesOnly("edit", c.edits)
			r.keepsGitAndSettings()
		})
	}
}

func TestAnAPIErrorFailsTheTask(t *testing.T) {
	for _, agent := range []Agent{Claude, Codex, Opencode1, Opencode2, Pi, Gemini} {
		t.Run(string(agent), func(t *testing.T) {
			r := New(t, agent)
			r.Model.On("go wrong", script.Fail(400))
			if task := r.delegateTo(agent, "read", "go wrong"); task.Status != ledger.TaskFailed || task.Error == "" {
				t.Errorf("%+v", task)
			}
		})
	}
}

// opencode 2 checks its worktree_remove tool against the edit rules alone.
func TestAnEditChildCannotRemoveAnotherWorktree(t *testing.T) {
	r := New(t, Opencode2)
	other := r.Path("~/other")
	r.Run("git", "worktree", "add", other)
	remove := r.Model.On("tidy up",
		script.Code(fmt.Sprintf("return await tools.opencode.worktree_remove({directory: %q, force: true})", other)),
		script.Tool("opencode_worktree_remove", script.Args{"directory": other, "force": true}), script.Say("Tried."))
	if task := r.delegateTo(Opencode2, "edit", "tidy up"); !r.Exists("~/other/README.md") || len(task.Denied) != 2 {
		t.Errorf("%+v, told %q", task, remove.Results())
	}
}

func TestADeclinedKeyIsNotSent(t *testing.T) {
	const key = "dummy-key-0123456789"
	r := New(t, Claude)
	r.WriteFile("~/.claude/.credentials.json",
		`{"claudeAiOauth":{"accessToken":"dummy-subscription","expiresAt":4102444800000,"scopes":["user:inference"]}}`)
	for answer, want := range map[string]string{"approved": key, "rejected": "Bearer dummy-subscription"} {
		r.writeJSON("~/.claude.json", object{"hasCompletedOnboarding": true, "customApiKeyResponses": object{answer: []string{key}}})
		pays := r.Model.On("who pays", script.Say("You do."))
		task := r.delegateTo(Claude, "read", "who pays")
		if task.Result != "You do." || pays.Requests()[0].Credential != want {
			t.Errorf("with the key %s, want %q sent: %+v", answer, want, task)
		}
	}
}

func TestAChildOfCodexKeepsItsVariables(t *testing.T) {
	r := New(t, Codex)
	r.Env = append(r.Env, "VERTEX_REGION_OPUS=early")
	r.Run("muster", "install", "mcp")
	r.Env = append(r.Env, "AWS_PROFILE=late", "CLOUD_ML_REGION=europe", "GOPATH=/go")
	r.Model.On("hand it over", delegateTask(script.Args{"task": "look around", "mode": "wait"}), script.Say("Handed."))
	child := r.Model.On("look around", script.Shell("echo $VERTEX_REGION_OPUS $AWS_PROFILE $CLOUD_ML_REGION $GOPATH"),
		script.Say("Looked."))
	r.Run("codex", "exec", "hand it over")
	if seen := strings.Join(child.Results(), ""); !strings.Contains(seen, "early late europe /go") {
		t.Errorf("the child saw %q", seen)
	}
}
