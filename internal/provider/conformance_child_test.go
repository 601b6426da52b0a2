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

	"muster/internal/board"
	"muster/internal/provider"
	"muster/internal/provider/all"
	"muster/internal/stage"
	"muster/internal/store"
)

const headlessRecordings = "../../testdata/headless/"

// pinnedCommands is how one version of an agent is started at each level.
type pinnedCommands struct {
	version string
	// answers is what the agent prints when it is asked something first, by a part of the arguments.
	answers          map[string]string
	read, edit, full string
	// A follow-up's command is the same, with resume put in place of anchor.
	anchor, resume string
}

// Each of these commands has been tried on the real program, in e2e/limits_test.go. Try a change there first.
func commandPins() map[board.Provider][]pinnedCommands {
	return map[board.Provider][]pinnedCommands{
		"claude": claudeCommands(), "codex": codexCommands(), "opencode": opencodeCommands(),
		"pi": piCommands(), "gemini": geminiCommands(),
	}
}

func claudeCommands() []pinnedCommands {
	const (
		common = `-p --output-format stream-json --verbose ` +
			`--mcp-config {"mcpServers":{"muster":{"command":"MUSTER","args":["mcp"]}}} --allowedTools mcp__muster --permission-mode `
		sandboxed = `"sandbox":{"enabled":true,"failIfUnavailable":true,"autoAllowBashIfSandboxed":true,"allowUnsandboxedCommands":false}`
		confined  = `"disableAllHooks":false,"hooks":{"PreToolUse":[{"matcher":"Edit|MultiEdit|Write|NotebookEdit",` +
			`"hooks":[{"type":"command","command":"MUSTER confine DIR || exit 2"}]}]}`
	)
	return []pinnedCommands{{
		version: "any",
		answers: map[string]string{"--input-format": `{"type":"system","subtype":"hook_response","stdout":"muster-hooks-run\n"}`},
		read:    common + "dontAsk --tools Read,Grep,Glob --strict-mcp-config --settings {}",
		edit:    common + "acceptEdits --strict-mcp-config --settings {" + sandboxed + "," + confined + "}",
		full:    common + "bypassPermissions --settings {}",
		anchor:  " --permission-mode", resume: " --resume THREAD --permission-mode",
	}}
}

func codexCommands() []pinnedCommands {
	const (
		common  = "exec --json --skip-git-repo-check -C DIR -s "
		muster  = `-c mcp_servers={muster={command="MUSTER",args=["mcp"],env_vars=VARIABLES,default_tools_approval_mode="approve"}`
		alone   = muster + `,"of.project"={enabled=false,command="false"},"web"={enabled=false,url="http://disabled.invalid"}} -`
		servers = `[{"name":"muster"},{"name":"of.project"},{"name":"web","transport":{"url":"http://127.0.0.1/key"}}]`
	)
	return []pinnedCommands{{
		version: "any",
		answers: map[string]string{"mcp list --json": servers},
		read:    common + "read-only -c approval_policy=never --ignore-rules " + alone,
		edit:    common + "workspace-write -c approval_policy=never --ignore-rules -c sandbox_workspace_write.writable_roots=[] " + alone,
		full:    common + "danger-full-access -c approval_policy=never " + muster + "} -",
		anchor:  "} -", resume: "} resume THREAD -",
	}}
}

func opencodeCommands() []pinnedCommands {
	const (
		first  = "run --format json --title=x --dir DIR "
		second = "run --format json --title=x --standalone "
		auto   = "--auto OPENCODE_CONFIG_CONTENT={"
		reads  = `--agent AGENT OPENCODE_CONFIG_CONTENT={"agent":{"AGENT":{"mode":"primary","permission":{"*":"deny",` +
			`"read":{"*":"allow","*.env":"deny","*.env.*":"deny","*.env.example":"allow"},"grep":"allow","glob":"allow","muster_*":"allow"`
		edits  = reads + `,"edit":{"*":"allow","/*":"deny","../*":"deny"},"external_directory":"deny"`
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
		confined = `,"confinement":{"dir":"DIR","names":[".pi",".agents",".git"],"closed":["HOME/.pi/agent","DIR/state/launch"]}`
	)
	return []pinnedCommands{{
		version: "any",
		read:    reads + " " + orders + "}",
		edit:    reads + ",edit,write " + orders + strings.Replace(confined, "HOME", os.Getenv("HOME"), 1) + "}",
		full:    common + orders + "}",
		anchor:  ".js", resume: ".js --session THREAD",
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

func eachChild(t *testing.T, test func(t *testing.T, name board.Provider, child provider.Child)) {
	for _, name := range all.Providers().Children() {
		child, _ := provider.As[provider.Child](all.Providers(), name)
		t.Run(string(name), func(t *testing.T) { test(t, name, child) })
	}
}

func TestTheCommandOfEachLevel(t *testing.T) {
	s := stage.New(t)
	for _, sandboxProgram := range []string{"bwrap", "socat"} {
		s.Write(s.Root+"/bin/"+sandboxProgram, "")
		s.Check(os.Chmod(s.Root+"/bin/"+sandboxProgram, 0o700))
	}
	eachChild(t, func(t *testing.T, name board.Provider, child provider.Child) {
		pins := commandPins()[name]
		if len(pins) == 0 {
			t.Fatal("its commands are not pinned")
		}
		for _, pin := range pins {
			want := map[board.Access]string{board.Read: pin.read, board.Edit: pin.edit, board.Full: pin.full}
			for _, access := range board.AccessLevels() {
				followUp := strings.Replace(want[access], pin.anchor, pin.resume, 1)
				if !strings.Contains(followUp, "THREAD") {
					t.Errorf("version %s at %s: no follow-up is pinned", pin.version, access)
				}
				for thread, want := range map[string]string{"": want[access], "THREAD": followUp} {
					command, err := child.ChildCommand(t.Context(), provider.Launch{
						Provider: name, Dir: s.Repo, Access: access, Title: "x", Resume: thread,
						Muster: "MUSTER", Providers: all.Providers(), Store: store.Store{Root: s.Repo + "/state"}, Ask: pin.ask,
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

func readChildOutput(child provider.Child, output []byte) provider.Progress {
	var progress provider.Progress
	for line := range bytes.Lines(output) {
		child.ReadOutput(&progress, line)
	}
	return progress
}

func resultOf(p provider.Progress) string {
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
	eachChild(t, func(t *testing.T, name board.Provider, child provider.Child) {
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
			child, ok := p.(provider.Child)
			if !ok {
				continue
			}
			progress := readChildOutput(child, output)
			stage.Harmless(t, progress.Model, progress.Preview, progress.Failure)
			stage.Harmless(t, progress.Denied...)
			if progress.Thread != "" && !board.SafeID(progress.Thread) {
				t.Fatalf("thread %q", progress.Thread)
			}
		}
	})
}
