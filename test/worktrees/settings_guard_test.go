package worktrees

import (
	"os"
	"strings"
	"testing"

	"muster/internal/ledger"
	"muster/test/rig"
)

func TestNoAgentSendsAChildToSettingsThatAChildWrote(t *testing.T) {
	s, p := repositoryParent(t)
	for script, named := range map[string]string{
		"mkdir .claude; echo {} > .claude/settings.local.json":         ".claude/settings.local.json",
		"mkdir api/.codex; echo > api/.codex/config.toml":              "api/.codex/config.toml",
		"echo {} > opencode.json; git add .; git commit -qm Mine":      "opencode.json",
		"mkdir conf; echo {} > conf/settings.json; ln -s conf .claude": ".claude",
		"echo NODE_OPTIONS=--require=./a.js > .env":                    ".env",
		"mkdir -p .pi/extensions; echo > .pi/extensions/a.ts":          ".pi/extensions/a.ts",
		"mkdir .gemini; echo {} > .gemini/settings.json":               ".gemini/settings.json",
		"mkdir -p .opencode/plugins; echo > .opencode/plugins/a.js":    ".opencode/plugins/a.js",
	} {
		task := p.Delegate(script+"; say ok", rig.Waiting, rig.OwnWorktree)
		p.Refuses("delegate_task", `{"task":"say no",`+rig.InWorktreeOf(task)+`}`, named)
		p.Refuses("delegate_task", `{"task":"say no",`+rig.Continuing(task)+`}`, named)
	}

	task := p.Delegate(`echo {} > .mcp.json; muster delegate x 2> "$HOME/nested"; say ok`, rig.Waiting, rig.OwnWorktree)
	if refusal := s.Read(s.Home + "/nested"); !strings.Contains(refusal, ".mcp.json") {
		t.Errorf("a child that delegated was told %q", refusal)
	}
	p.Refuses("delegate_task", `{"task":"say no","base":"`+task.Branch+`"}`, ".mcp.json")
	shown := s.Run("muster", "delegate", "--thread", rig.Tasks(s)[0].Parent.Thread, "--in", task.ID, "--wait", "say allowed")
	if !strings.Contains(shown, "allowed") {
		t.Errorf("a person was told %q", shown)
	}
}

func TestUndoingAChangeOfSettingsLiftsTheRefusal(t *testing.T) {
	s, p := repositoryParent(t)
	task := p.Delegate("echo {} > .mcp.json; echo notes > CLAUDE.md; say ok", rig.Waiting, rig.OwnWorktree)
	s.Check(os.Remove(task.Worktree + "/.mcp.json"))
	rig.Equal(t, "the reviewer's answer", p.Delegate("say ran", rig.Waiting, rig.InWorktreeOf(task)).Result, "ran")
}

func TestSettingsAreCheckedAgainWhenAQueuedTaskStarts(t *testing.T) {
	s, _ := repositoryParent(t)
	s.Write(s.Home+"/.config/muster/config.toml", "[delegation]\nmax_parallel = 1\n")
	p := rig.ClaudeParent(s, "acceptEdits")
	first := p.Delegate("await go; echo {} > .mcp.json; say ok", rig.OwnWorktree)
	second := p.Delegate("say ran", rig.InWorktreeOf(first))
	s.Write(s.Home+"/go", "")
	if second = p.Ended(second.ID); second.Result != "" || !strings.Contains(second.Error, ".mcp.json") {
		t.Errorf("%+v", second)
	}
}

func TestSettingsAreCheckedAgainWhenANestedTaskLeavesTheQueue(t *testing.T) {
	s, _ := repositoryParent(t)
	s.Write(s.Home+"/.config/muster/config.toml", "[delegation]\nmax_parallel = 1\n")
	rig.ClaudeParent(s, "acceptEdits").Delegate(`muster delegate 'await go; echo {} > .mcp.json; say ok' > /dev/null
		muster delegate --title second 'say ran' > /dev/null; touch "$HOME/go"; await end; say ok`, rig.OwnWorktree)
	var second *ledger.Task
	s.Until("the queued task ends", func() bool {
		for _, task := range rig.Tasks(s) {
			if task.Title == "second" {
				second = task
			}
		}
		return second != nil && !second.Status.Active()
	})
	s.Write(s.Home+"/end", "")
	if second.Status != ledger.TaskFailed || !strings.Contains(second.Error, ".mcp.json") {
		t.Errorf("%+v", second)
	}
}

func TestANestedTaskCannotDelegateAmongChangedSettings(t *testing.T) {
	s, _ := repositoryParent(t)
	s.Write(s.Home+"/.config/muster/config.toml", "[delegation]\nmax_depth = 3\n")
	rig.ClaudeParent(s, "acceptEdits").Delegate(
		`muster delegate --wait 'echo {} > .mcp.json; muster delegate x > "$HOME/nested" 2>&1; say ok' > /dev/null; say ok`,
		rig.Waiting, rig.OwnWorktree)
	if refusal := s.Read(s.Home + "/nested"); !strings.Contains(refusal, ".mcp.json") {
		t.Errorf("a nested task that delegated was told %q", refusal)
	}
}

func TestASettingThatGitOverlooksIsStillGuarded(t *testing.T) {
	s, p := repositoryParent(t)
	s.Run("sh", "-ec", "echo {} > .mcp.json; git add .; git commit -qm Settings")
	for _, mark := range []string{"--skip-worktree", "--assume-unchanged"} {
		task := p.Delegate("git update-index "+mark+" .mcp.json; echo changed > .mcp.json; say ok", rig.Waiting, rig.OwnWorktree)
		p.Refuses("delegate_task", `{"task":"say no",`+rig.InWorktreeOf(task)+`}`, ".mcp.json")
	}
}

func TestAChildStartsNoWorktreeFromSettingsThatOnlyItsBranchHolds(t *testing.T) {
	s, p := repositoryParent(t)
	p.Delegate(`echo {} > .mcp.json; git add .; git commit -qm Mine; rm .mcp.json
		muster delegate --isolation worktree 'say ran' > "$HOME/nested" 2>&1; say ok`, rig.Waiting, rig.OwnWorktree)
	if refusal := s.Read(s.Home + "/nested"); !strings.Contains(refusal, ".mcp.json") {
		t.Errorf("a child that delegated was told %q", refusal)
	}
}

func TestSettingsThatNoSandboxCouldCloseAreNamed(t *testing.T) {
	s, p := repositoryParent(t)
	for _, program := range []string{"bwrap", "socat"} {
		s.Write(s.Bin+"/"+program, "")
		s.Check(os.Chmod(s.Bin+"/"+program, 0o700))
	}
	s.Write(s.Repo+"/.mcp.json", "{}")
	alerts := rig.LogAlerts(s, "")
	harmless := p.Delegate("mkdir .claude; echo notes > .claude/notes.md; : > .codex; kill -9 $$", rig.Waiting, rig.In("harmless"))
	rig.Equal(t, "a note of settings", rig.HasNote(harmless.Notes, "settings"), false)
	if _, err := os.Stat(s.Repo + "/.codex"); err == nil {
		t.Error("a sandbox's mount point is left")
	}

	task := p.Delegate("mkdir -p web/.claude; echo {} > web/.claude/settings.json; say ok", rig.Waiting, rig.In("widens"))
	const warning = "Agents' settings changed while it ran: web/.claude/settings.json"
	rig.Equal(t, "that the report names them", rig.HasNote(task.Notes, warning), true)
	rig.Equal(t, "that the group's does", rig.HasNote(p.Group().Agents[1].Notes, warning), true)
	rig.Equal(t, "the row's warning", rig.SessionsWithGroups(s)[0].Groups[0].Agents[1].Warning, warning)
	s.Until("the alert", func() bool { return strings.Contains(alerts(), "muster: widens needs a look|in shop: "+warning) })
}
