package main

import (
	"os"
	"strings"
	"testing"

	"muster/internal/board"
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
		task := p.delegate(script+"; say ok", waiting, ownWorktree)
		p.refuses("delegate_task", `{"task":"say no",`+inWorktreeOf(task)+`}`, named)
		p.refuses("delegate_task", `{"task":"say no",`+continuing(task)+`}`, named)
	}

	task := p.delegate(`echo {} > .mcp.json; muster delegate x 2> "$HOME/nested"; say ok`, waiting, ownWorktree)
	if refusal := s.Read(s.Home + "/nested"); !strings.Contains(refusal, ".mcp.json") {
		t.Errorf("a child that delegated was told %q", refusal)
	}
	p.refuses("delegate_task", `{"task":"say no","base":"`+task.Branch+`"}`, ".mcp.json")
	shown := s.Run("muster", "delegate", "--thread", tasks(s)[0].Parent.Thread, "--in", task.ID, "--wait", "say allowed")
	if !strings.Contains(shown, "allowed") {
		t.Errorf("a person was told %q", shown)
	}
}

func TestUndoingAChangeOfSettingsLiftsTheRefusal(t *testing.T) {
	s, p := repositoryParent(t)
	task := p.delegate("echo {} > .mcp.json; echo notes > CLAUDE.md; say ok", waiting, ownWorktree)
	s.Check(os.Remove(task.Worktree + "/.mcp.json"))
	equal(t, "the reviewer's answer", p.delegate("say ran", waiting, inWorktreeOf(task)).Result, "ran")
}

func TestSettingsAreCheckedAgainWhenAQueuedTaskStarts(t *testing.T) {
	s, _ := repositoryParent(t)
	s.Write(s.Home+"/.config/muster/config.toml", "[delegation]\nmax_parallel = 1\n")
	p := claudeParent(s, "acceptEdits")
	first := p.delegate("await go; echo {} > .mcp.json; say ok", ownWorktree)
	second := p.delegate("say ran", inWorktreeOf(first))
	s.Write(s.Home+"/go", "")
	if second = p.ended(second.ID); second.Result != "" || !strings.Contains(second.Error, ".mcp.json") {
		t.Errorf("%+v", second)
	}
}

func TestSettingsAreCheckedAgainWhenANestedTaskLeavesTheQueue(t *testing.T) {
	s, _ := repositoryParent(t)
	s.Write(s.Home+"/.config/muster/config.toml", "[delegation]\nmax_parallel = 1\n")
	claudeParent(s, "acceptEdits").delegate(`muster delegate 'await go; echo {} > .mcp.json; say ok' > /dev/null
		muster delegate --title second 'say ran' > /dev/null; touch "$HOME/go"; await end; say ok`, ownWorktree)
	var second *board.Task
	s.Until("the queued task ends", func() bool {
		for _, task := range tasks(s) {
			if task.Title == "second" {
				second = task
			}
		}
		return second != nil && !second.Status.Active()
	})
	s.Write(s.Home+"/end", "")
	if second.Status != board.TaskFailed || !strings.Contains(second.Error, ".mcp.json") {
		t.Errorf("%+v", second)
	}
}

func TestANestedTaskCannotDelegateAmongChangedSettings(t *testing.T) {
	s, _ := repositoryParent(t)
	s.Write(s.Home+"/.config/muster/config.toml", "[delegation]\nmax_depth = 3\n")
	claudeParent(s, "acceptEdits").delegate(
		`muster delegate --wait 'echo {} > .mcp.json; muster delegate x > "$HOME/nested" 2>&1; say ok' > /dev/null; say ok`,
		waiting, ownWorktree)
	if refusal := s.Read(s.Home + "/nested"); !strings.Contains(refusal, ".mcp.json") {
		t.Errorf("a nested task that delegated was told %q", refusal)
	}
}

func TestASettingThatGitOverlooksIsStillGuarded(t *testing.T) {
	s, p := repositoryParent(t)
	s.Run("sh", "-ec", "echo {} > .mcp.json; git add .; git commit -qm Settings")
	for _, mark := range []string{"--skip-worktree", "--assume-unchanged"} {
		task := p.delegate("git update-index "+mark+" .mcp.json; echo changed > .mcp.json; say ok", waiting, ownWorktree)
		p.refuses("delegate_task", `{"task":"say no",`+inWorktreeOf(task)+`}`, ".mcp.json")
	}
}

func TestAChildStartsNoWorktreeFromSettingsThatOnlyItsBranchHolds(t *testing.T) {
	s, p := repositoryParent(t)
	p.delegate(`echo {} > .mcp.json; git add .; git commit -qm Mine; rm .mcp.json
		muster delegate --isolation worktree 'say ran' > "$HOME/nested" 2>&1; say ok`, waiting, ownWorktree)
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
	alerts := desk{Stage: s}.logAlerts("")
	harmless := p.delegate("mkdir .claude; echo notes > .claude/notes.md; : > .codex; kill -9 $$", waiting, in("harmless"))
	equal(t, "a note of settings", hasNote(harmless.Notes, "settings"), false)
	if _, err := os.Stat(s.Repo + "/.codex"); err == nil {
		t.Error("a sandbox's mount point is left")
	}

	task := p.delegate("mkdir -p web/.claude; echo {} > web/.claude/settings.json; say ok", waiting, in("widens"))
	const warning = "Agents' settings changed while it ran: web/.claude/settings.json"
	equal(t, "that the report names them", hasNote(task.Notes, warning), true)
	equal(t, "that the group's does", hasNote(p.group().Agents[1].Notes, warning), true)
	equal(t, "the row's warning", sessionsWithGroups(s)[0].Groups[0].Agents[1].Warning, warning)
	s.Until("the alert", func() bool { return strings.Contains(alerts(), "muster: widens needs a look|in shop: "+warning) })
}
