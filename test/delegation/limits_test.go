package delegation

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"muster/internal/session"
	"muster/test/rig"
	"muster/test/stage"
)

// recordingChild stands for any agent. It answers what muster asks first from files in the home, and notes how it was started.
const recordingChild = `#!/bin/sh
case "$*" in
--version) exec cat "$HOME/version" ;;
"mcp list --json") exec cat servers ;;
*--input-format*) exec cat "$HOME/hooks" ;;
esac
echo "$* $OPENCODE_CONFIG_CONTENT$FROM_SETTINGS" > "$HOME/started"
`

// limited is a stage whose PATH holds little but recordingChild under each agent's name, and the programs of Claude's sandbox.
type limited struct{ *stage.Stage }

func limiting(t *testing.T) limited {
	s := limited{rig.Delegating(t)}
	for _, name := range []string{"muster", "cat"} {
		path, err := exec.LookPath(name)
		s.Check(err)
		s.Check(os.Symlink(path, s.Root+"/bin/"+name))
	}
	for _, name := range []string{"claude", "codex", "opencode", "bwrap", "socat"} {
		s.Write(s.Root+"/bin/"+name, recordingChild)
		s.Check(os.Chmod(s.Root+"/bin/"+name, 0o700))
	}
	t.Setenv("PATH", s.Root+"/bin")
	s.Write(s.Home+"/hooks", `{"type":"system","subtype":"hook_response","stdout":"muster-hooks-run\n"}`+"\n")
	return s
}

// start returns a child's command line, with what varies replaced by capitals, or the reason that it never started.
func (s limited) start(provider session.Provider, access session.Access) string {
	s.Write(s.Home+"/started", "")
	choice := fmt.Sprintf(`"provider":%q,"access":%q`, provider, access)
	task := rig.ClaudeParent(s.Stage, "bypassPermissions").Delegate("x", rig.Waiting, choice)
	line := strings.TrimSpace(s.Read(s.Home + "/started"))
	if line == "" {
		return task.Error
	}
	line = strings.ReplaceAll(line, s.Repo, "DIR")
	return regexp.MustCompile(`"/[^" ]*/muster\b`).ReplaceAllString(line, `"MUSTER`)
}

// holds fails unless a command line has each of some parts.
func holds(t *testing.T, line string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(line, part) {
			t.Errorf("no %s in %s", part, line)
		}
	}
}

const claudeRestricted = " --permission-mode acceptEdits --restricted --tools Read,Grep,Glob,Edit,Write,Bash,Monitor --strict-mcp-config "

func TestWithoutHooksAClaudeEditChildIsRestricted(t *testing.T) {
	s := limiting(t)
	s.Write(s.Home+"/.claude/settings.json",
		`{"apiKeyHelper":"get-key","env":{"FROM_SETTINGS":7},"permissions":{"allow":["Edit"],"deny":["Read(.env)"]}}`)
	s.Write(s.Repo+"/.claude/settings.json", `{"apiKeyHelper":"untrusted","permissions":{"ask":["Bash(git push)"]}}`)
	want := []string{
		claudeRestricted, `--settings {"apiKeyHelper":"get-key","permissions":{"ask":["Bash(git push)"],"deny":["Edit(**/.git)",`,
		`,"Read(.env)"]},"sandbox":{"enabled":true,"failIfUnavailable":true,`, `"denyWrite":["DIR/.git",`, "]}}} 7",
	}
	s.Write(s.Home+"/hooks", `{"type":"system","subtype":"hook_response","stdout":"a managed hook"}`)
	holds(t, s.start(stage.Claude, session.Edit), want...)
	s.Check(os.Remove(s.Home + "/hooks"))
	holds(t, s.start(stage.Claude, session.Edit), want...)
}

func TestSettingsThatWidenClaudesSandboxAreLeftOut(t *testing.T) {
	s := limiting(t)
	for settings, widens := range map[string]bool{
		`{"permissions":{"allow":["Bash","Edit","Edit(./**)","Read(~/**)"]}}`: false,
		"\ufeff{\r\n}\r\n": false,
		"":                 false,
		`{"permissions":{"allow":["Edit(~/**)"]}}`:         true,
		`{"permissions":{"additionalDirectories":[".."]}}`: true,
		`{"sandbox":{"excludedCommands":["touch *"]}}`:     true,
		`{"sandbox":{"filesystem":{"allowWrite":["~"]}}}`:  true,
		`{"sandbox":{"filesystem":{"disabled":true}}}`:     true,
	} {
		s.Write(s.Repo+"/.claude/settings.local.json", settings)
		line := s.start(stage.Claude, session.Edit)
		if !strings.HasPrefix(line, "-p ") || strings.Contains(line, claudeRestricted) != widens {
			t.Errorf("%s: %s", settings, line)
		}
	}
}

func TestWithoutASandboxAClaudeEditChildHasNoShell(t *testing.T) {
	if runtime.GOOS == "darwin" {
		t.Skip("macOS always has the sandbox")
	}
	s := limiting(t)
	s.Check(os.Remove(s.Root + "/bin/socat"))
	line := s.start(stage.Claude, session.Edit)
	holds(t, line, " --allowedTools mcp__muster ", " --tools Read,Grep,Glob,Edit,Write,NotebookEdit,", `"MUSTER confine DIR || exit 2"`)
	if strings.Contains(line, "Bash") || strings.Contains(line, "Monitor") {
		t.Error(line)
	}
}

func TestAnOpencodeEditChildIsDeniedLinksThatLeadOut(t *testing.T) {
	s := limiting(t)
	s.Write(s.Home+"/version", "1.19.5")
	s.Write(s.Repo+"/file", "")
	s.Write(s.Repo+"/src/node_modules/a", "")
	for link, target := range map[string]string{"alias": "src", "same": "file", "src/out": s.Home + "/new"} {
		s.Check(os.Symlink(target, s.Repo+"/"+link))
	}
	line := s.start(stage.OpenCode, session.Edit)
	holds(t, line, `"alias":"deny","alias/*":"deny",`+
		`"src/node_modules":"deny","src/node_modules/*":"deny","src/out":"deny","src/out/*":"deny"`)
	if strings.Contains(line, `"same"`) {
		t.Error(line)
	}
}

func TestALevelThatCannotBeEnforcedIsRefused(t *testing.T) {
	s := limiting(t)
	refused := func(provider session.Provider, access session.Access, because string) {
		t.Helper()
		got := s.start(provider, access)
		if !strings.Contains(got, "access cannot be enforced") || !strings.Contains(got, because) || strings.Contains(got, "secret") {
			t.Errorf("%s at %s: got %s, want a refusal with %q", provider, access, got, because)
		}
	}
	s.Write(s.Repo+"/servers", `{"env":"secret"`)
	refused(stage.Codex, session.Read, "no list of servers")
	s.Check(os.Remove(s.Repo + "/servers"))
	refused(stage.Codex, session.Edit, "No such file")
	s.Write(s.Home+"/.claude/settings.json", `{"permissions":`)
	refused(stage.Claude, session.Edit, s.Home+"/.claude/settings.json")
	s.Write(s.Home+"/version", "1.19.5")
	for i := range 300 {
		s.Check(os.Symlink(s.Home, fmt.Sprintf("%s/%0200d", s.Repo, i)))
	}
	refused(stage.OpenCode, session.Edit, "too many symbolic links")
}

func TestAClaudeChildNeverUsesADeclinedKey(t *testing.T) {
	const declined, other = "dummy-of-which-01234567890123456789", "dummy-never-asked-about"
	s := limiting(t)
	withheld := func(access session.Access) bool {
		return strings.Contains(s.start(stage.Claude, access), `"env":{"ANTHROPIC_API_KEY":""}`)
	}
	s.Write(s.Home+"/.claude.json", `{"customApiKeyResponses":{"approved":[],"rejected":["01234567890123456789"]}}`)
	t.Setenv("ANTHROPIC_API_KEY", declined)
	for _, access := range session.AccessLevels() {
		rig.Equal(t, "a declined key withheld at "+string(access), withheld(access), true)
	}
	t.Setenv("ANTHROPIC_API_KEY", other)
	rig.Equal(t, "another key withheld", withheld(session.Read), false)
	s.Write(s.Home+"/.claude/settings.json", `{"env":{"ANTHROPIC_API_KEY":"`+declined+`"}}`)
	rig.Equal(t, "a declined key from the settings withheld", withheld(session.Read), true)
	t.Setenv("CLAUDE_CONFIG_DIR", s.Home+"/.claude")
	rig.Equal(t, "a key that only another profile declined withheld", withheld(session.Read), false)
}
