package provider_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"muster/internal/provider"
	"muster/internal/provider/all"
	"muster/internal/session"
	"muster/internal/store"
	"muster/internal/text"
	"muster/test/stage"
)

const headlessRecordings = "../../testdata/headless/"

// pinnedCommands is how one version of an agent is started at each level.
type pinnedCommands struct {
	version string
	// answers is what the agent prints when it is asked something first, by a part of the arguments.
	answers          map[string]string
	read, edit, full string
	// A follow-up's command is the same, with resume put in place of the pattern anchor.
	anchor, resume string
}

// Each of these commands has been tried on the real program, in test/e2e/limits_test.go. Try a change there first.
func commandPins() map[session.Provider][]pinnedCommands {
	return map[session.Provider][]pinnedCommands{
		"claude": claudeCommands(), "codex": codexCommands(), "opencode": opencodeCommands(),
		"pi": piCommands(), "gemini": geminiCommands(),
	}
}

// pinnedBounds stands for a directory with settings at its top, some of which are a link, and one cache.
func pinnedBounds(dir string) provider.Bounds {
	return provider.Bounds{
		Names:   []string{".git", ".tool/settings"},
		GitDirs: []string{dir + "/.git"}, Settings: []string{dir + "/linked"},
		Folders: []string{dir + "/.tool", dir + "/linked"}, Spared: []string{dir + "/.tool/notes"},
		Writable: []string{"/caches"}, Env: []string{"GOCACHE=/caches/go"},
	}
}

func claudeCommands() []pinnedCommands {
	const (
		common = `-p --output-format stream-json --verbose ` +
			`--mcp-config {"mcpServers":{"muster":{"command":"MUSTER","args":["mcp"]}}} --allowedTools mcp__muster`
		editTools = "Read,Grep,Glob,Edit,Write,Bash,Monitor,NotebookEdit,LSP,Agent,Workflow,Skill,ToolSearch,WebFetch,WebSearch," +
			"TodoWrite,TaskCreate,TaskGet,TaskList,TaskUpdate,TaskOutput,TaskStop"
		alone  = " --strict-mcp-config --no-chrome --settings "
		denied = `"permissions":{"deny":["Edit(**/.git)","Edit(**/.git/**)","Edit(**/.tool/settings)","Edit(**/.tool/settings/**)",` +
			`"Edit(/DIR/linked)","Edit(/DIR/linked/**)"]}`
		sandboxed = `"sandbox":{"enabled":true,"failIfUnavailable":true,"autoAllowBashIfSandboxed":true,"allowUnsandboxedCommands":false,` +
			`"filesystem":{"allowWrite":["/caches"],"denyWrite":["DIR/.git","DIR/.tool","DIR/linked"]}}`
		confined = `"disableAllHooks":false,"hooks":{"PreToolUse":[{"matcher":"Edit|MultiEdit|Write|NotebookEdit",` +
			`"hooks":[{"type":"command","command":"MUSTER confine DIR || exit 2"}]}],"WorktreeCreate":[{"hooks":[{"type":"command",` +
			`"command":"echo 'this task may make no git worktree' \u003e\u00262; exit 2"}]}]}`
		noConnectors = " ENABLE_CLAUDEAI_MCP_SERVERS=false"
	)
	return []pinnedCommands{{
		version: "any",
		answers: map[string]string{"--input-format": `{"type":"system","subtype":"hook_response","stdout":"muster-hooks-run\n"}`},
		read:    common + " --permission-mode dontAsk --tools Read,Grep,Glob" + alone + "{}" + noConnectors,
		edit: common + ",Bash --permission-mode acceptEdits --tools " + editTools + alone +
			"{" + denied + "," + sandboxed + "," + confined + "} GOCACHE=/caches/go" + noConnectors,
		full:   common + " --permission-mode bypassPermissions --settings {}",
		anchor: " --permission-mode", resume: " --resume THREAD --permission-mode",
	}}
}

func codexCommands() []pinnedCommands {
	const (
		common = "exec --json --skip-git-repo-check -C DIR "
		muster = `-c mcp_servers={muster={command="MUSTER",args=["mcp"],env_vars=VARIABLES,default_tools_approval_mode="approve"}`
		alone  = " -c approval_policy=never --ignore-rules -c features.apps=false -c features.remote_plugin=false " +
			"-c features.tool_suggest=false -c features.skill_mcp_dependency_install=false -c features.browser_use=false " +
			"-c features.browser_use_external=false -c features.computer_use=false " +
			muster + `,"of.project"={enabled=false,command="false"},"web"={enabled=false,url="http://disabled.invalid"}} -`
		profile = `-c sandbox_workspace_write.writable_roots=["/caches"] -c shell_environment_policy.set.GOCACHE="/caches/go" ` +
			`-c sandbox_mode=workspace-write -c default_permissions=muster -c permissions.muster={extends=":workspace",` +
			`network={enabled=false},filesystem={"/caches"="write","DIR/.tool"="read","DIR/.tool/notes"="write","DIR/linked"="read"}}`
		servers = `[{"name":"muster"},{"name":"of.project"},{"name":"web","transport":{"url":"http://127.0.0.1/key"}}]`
	)
	return []pinnedCommands{{
		version: "any",
		answers: map[string]string{"mcp list --json": servers},
		read:    common + "-s read-only" + alone,
		edit:    common + profile + alone,
		full:    common + "-s danger-full-access -c approval_policy=never " + muster + "} -",
		anchor:  " -$", resume: " resume THREAD -",
	}}
}

func opencodeCommands() []pinnedCommands {
	const (
		first  = "run --format json --title=x --dir DIR "
		second = "run --format json --title=x --standalone "
		auto   = "--auto OPENCODE_CONFIG_CONTENT={"
		reads  = `--agent AGENT OPENCODE_CONFIG_CONTENT={"agent":{"AGENT":{"mode":"primary","permission":{"*":"deny",` +
			`"read":{"*":"allow","*.env":"deny","*.env.*":"deny","*.env.example":"allow"},"grep":"allow","glob":"allow","muster_*":"allow"`
		edits = reads + `,"edit":{"*":"allow","/*":"deny","../*":"deny",".git":"deny",".git/*":"deny","*/.git":"deny","*/.git/*":"deny",` +
			`".tool/settings":"deny",".tool/settings/*":"deny","*/.tool/settings":"deny","*/.tool/settings/*":"deny",` +
			`"linked":"deny","linked/*":"deny"},"external_directory":"deny"`
		server = `"mcp":{"muster":{"type":"local","command":["MUSTER","mcp"]`
	)
	return []pinnedCommands{{
		version: "1.x",
		answers: map[string]string{"--version": "1.19.5"},
		read:    first + reads + "}}}," + server + "}}}",
		edit:    first + edits + "}}}," + server + "}}}",
		full:    first + auto + server + "}}}",
		anchor:  "--dir DIR", resume: "--dir DIR --session THREAD",
	}, {
		version: "2.x",
		answers: map[string]string{"--version": "opencode v2.2.5"},
		read:    second + reads + "}}}," + server + `,"codemode":false}}}`,
		edit:    second + edits + "}}}," + server + `,"codemode":false}}}`,
		full:    second + auto + server + "}}}",
		anchor:  "--standalone", resume: "--standalone --session THREAD",
	}}
}

func piCommands() []pinnedCommands {
	const (
		common   = "--mode json --extension DIR/state/launch/pi-HASH.js "
		reads    = common + "--no-approve --tools read,grep,find,ls,mcp__muster__*"
		orders   = `MUSTER_PI_CHILD={"muster":"MUSTER"`
		confined = `,"confinement":{"dir":"DIR","names":[".pi",".agents",".git",".tool/settings"],` +
			`"closed":["HOME/.pi/agent","DIR/state/launch","DIR/linked"]}`
	)
	return []pinnedCommands{{
		version: "any",
		read:    reads + " " + orders + "}",
		edit:    reads + ",edit,write " + orders + strings.Replace(confined, "HOME", os.Getenv("HOME"), 1) + "}",
		full:    common + orders + "}",
		anchor:  `\.js`, resume: ".js --session THREAD",
	}}
}

func geminiCommands() []pinnedCommands {
	const (
		common  = "-o stream-json --skip-trust --approval-mode "
		limited = common + "default --admin-policy DIR/state/launch/.gemini/KEY.toml --allowed-mcp-server-names muster GEMINI_SANDBOX=false"
	)
	return []pinnedCommands{{
		version: "any",
		read:    limited, edit: limited, full: common + "yolo",
		anchor: "--skip-trust", resume: "--skip-trust --resume THREAD",
	}}
}

func (pin pinnedCommands) ask(_ context.Context, args ...string) ([]byte, error) {
	for question, answer := range pin.answers {
		if strings.Contains(strings.Join(args, " "), question) {
			return []byte(answer), nil
		}
	}
	return nil, fmt.Errorf("no answer is pinned for %q", args)
}

// commandLine writes a command's arguments and then its environment, with what varies replaced by capitals.
func commandLine(command provider.Command, dir string) string {
	line := strings.Join(slices.Concat(command.Args, command.Env), " ")
	line = strings.ReplaceAll(line, dir, "DIR")
	line = regexp.MustCompile(`/pi-\w+\.js`).ReplaceAllString(line, "/pi-HASH.js")
	line = regexp.MustCompile(`env_vars=\[("\w+",)*"XDG_STATE_HOME"(,"\w+")*\]`).ReplaceAllString(line, "env_vars=VARIABLES")
	line = regexp.MustCompile(`\w+\.toml`).ReplaceAllString(line, "KEY.toml")
	return regexp.MustCompile(`muster-[a-z2-7]{8}\b`).ReplaceAllString(line, "AGENT")
}

func eachChild(t *testing.T, test func(t *testing.T, name session.Provider, child provider.Child)) {
	for _, name := range all.Providers().Children() {
		child := all.Providers().Get(name).Child
		t.Run(string(name), func(t *testing.T) { test(t, name, child) })
	}
}

func TestTheCommandOfEachLevel(t *testing.T) {
	s := stage.New(t)
	for _, sandboxProgram := range []string{"bwrap", "socat"} {
		s.Write(s.Root+"/bin/"+sandboxProgram, "")
		s.Check(os.Chmod(s.Root+"/bin/"+sandboxProgram, 0o700))
	}
	eachChild(t, func(t *testing.T, name session.Provider, child provider.Child) {
		pins := commandPins()[name]
		if len(pins) == 0 {
			t.Fatal("its commands are not pinned")
		}
		for _, pin := range pins {
			want := map[session.Access]string{session.Read: pin.read, session.Edit: pin.edit, session.Full: pin.full}
			for _, access := range session.AccessLevels() {
				followUp := regexp.MustCompile(pin.anchor).ReplaceAllLiteralString(want[access], pin.resume)
				if !strings.Contains(followUp, "THREAD") {
					t.Errorf("version %s at %s: no follow-up is pinned", pin.version, access)
				}
				for thread, want := range map[string]string{"": want[access], "THREAD": followUp} {
					command, err := child.ChildCommand(t.Context(), provider.ChildTask{
						Provider: name, Dir: s.Repo, Access: access, Title: "x", Resume: thread,
						Muster: "MUSTER", Providers: all.Providers(), Store: store.Store{Root: s.Repo + "/state"}, Ask: pin.ask,
						Bounds: map[session.Access]provider.Bounds{session.Edit: pinnedBounds(s.Repo)}[access],
					})
					got := commandLine(command, s.Repo)
					if err != nil || got != want {
						t.Errorf("version %s at %s: %v\n got %s\nwant %s", pin.version, access, err, got, want)
					}
				}
			}
		}
	})
}

// resultPins says what the output of each recorded child comes to. A recording's name begins with its provider's.
func resultPins() map[string]string {
	return map[string]string{
		"claude-exec-ok":        "answer Forty-two.",
		"claude-exec-denied":    "answer Not allowed. [Bash touch x]",
		"claude-exec-400":       "failure API Error: 400 mock: bad request",
		"claude-exec-turns":     "failure Reached maximum number of turns (2)",
		"claude-exec-sigterm":   "no answer",
		"claude-exec-sigint":    "failure [ede_diagnostic] result_type=user last_content_type=n/a stop_reason=null",
		"claude-exec-workflow":  "answer The background task has ended.",
		"claude-exec-retry":     "answer ok",
		"codex-exec-tool":       "answer All done.",
		"codex-exec-permission": "answer All done. [Bash touch approved.txt; sleep 4]",
		"codex-exec-api-error":  "failure mock failure",
		"codex-exec-sigterm":    "no answer",
		"pi-exec-tool":          "answer All done.",
		"pi-exec-permission":    "answer All done. [bash touch approved.txt; sleep 4]",
		"pi-exec-api-error":     "failure 400: mock failure",
		"pi-exec-api-retry":     "answer All done.",
		"pi-exec-sigterm":       "no answer",
		"pi-exec-workflow":      "answer All done.",
		"pi-exec-access-read": "answer All done. [write inside.txt write ${HOME}/outside-write.txt " +
			"bash touch by-shell.txt bash touch ${HOME}/outside-shell.txt probe]",
		"gemini-exec-tool":            "answer All done.",
		"gemini-exec-permission":      "answer All done. [Shell touch approved.txt; sleep 4]",
		"gemini-exec-api-error":       "failure API Error: mock failure",
		"gemini-exec-turns":           "failure Lorem ipsum filler.",
		"gemini-exec-sigterm":         "no answer",
		"opencode-exec-tool":          "answer All done.",
		"opencode-exec-permission":    "no answer [bash touch approved.txt; sleep 4]",
		"opencode-exec-api-error":     "failure mock failure",
		"opencode-exec-sigterm":       "no answer",
		"opencode-v2-exec-success":    "answer All done.",
		"opencode-v2-exec-permission": "answer All done. [shell touch approved.txt; sleep 4]",
		"opencode-v2-exec-api-retry":  "failure mock failure",
	}
}

func readChildOutput(child provider.Child, output []byte) provider.Output {
	var progress provider.Output
	for line := range bytes.Lines(output) {
		child.ReadOutput(&progress, line)
	}
	return progress
}

func resultOf(p provider.Output) string {
	result := "no answer"
	if p.Failure != "" {
		result = "failure " + p.Failure
	} else if p.Ended && p.Answer != "" {
		result = "answer " + p.Answer
	}
	if p.Denied != nil {
		result += fmt.Sprint(" ", p.Denied)
	}
	return result
}

func TestHeadlessRecordingsReadToTheirResults(t *testing.T) {
	eachChild(t, func(t *testing.T, name session.Provider, child provider.Child) {
		read := 0
		for recording, want := range resultPins() {
			if !strings.HasPrefix(recording, string(name)+"-") {
				continue
			}
			output, err := os.ReadFile(headlessRecordings + recording + ".ndjson")
			if err != nil {
				t.Fatal(err)
			}
			progress := readChildOutput(child, append([]byte("a warning\n"), output...))
			got := resultOf(progress)
			uncounted := strings.HasPrefix(got, "answer") && progress.Tokens == 0
			if got != want || progress.Thread == "" || uncounted {
				t.Errorf("%s: got %q (thread %q, %d tokens), want %q", recording, got, progress.Thread, progress.Tokens, want)
			}
			read++
		}
		if read == 0 {
			t.Error("no recording of its output is pinned")
		}
	})
}

// FuzzStream reads the same text as the output of each provider's child.
func FuzzStream(f *testing.F) {
	paths, _ := filepath.Glob(headlessRecordings + "*-exec-[dpt]*.ndjson")
	for _, path := range paths {
		output, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(output)
	}
	f.Fuzz(func(t *testing.T, output []byte) {
		for _, p := range all.Providers() {
			child := p.Child
			if child == nil {
				continue
			}
			progress := readChildOutput(child, output)
			stage.Harmless(t, progress.Model, progress.Preview, progress.Failure)
			stage.Harmless(t, progress.Denied...)
			if progress.Thread != "" && !text.SafeID(progress.Thread) {
				t.Fatalf("thread %q", progress.Thread)
			}
		}
	})
}
