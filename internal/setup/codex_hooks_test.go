package setup_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"strings"
	"testing"

	"muster/internal/board"
	"muster/internal/confedit"
	"muster/internal/setup"
	"muster/internal/stage"
)

const lintHook = "[[hooks.Stop]]\n[[hooks.Stop.hooks]]\ntype = \"command\"\ncommand = \"make lint\"\n"

// trust approves a command as Codex does, in the first group of each event, or in the second of one.
func trust(s *stage.Stage, file, command, second string) {
	for event, timeout := range map[string]int{
		"session_start": 600, "session_end": 1, "user_prompt_submit": 600, "pre_tool_use": 600, "permission_request": 600,
		"post_tool_use": 600, "subagent_start": 600, "subagent_stop": 600, "stop": 600, "interrupt": 1,
	} {
		group := 0
		if event == second {
			group = 1
		}
		identity := fmt.Appendf(nil, `{"event_name":%q,"hooks":[{"async":false,"command":%q,"timeout":%d,"type":"command"}]}`,
			event, command, timeout)
		s.Append(s.Home+"/.codex/config.toml",
			fmt.Sprintf("[hooks.state.\"%s:%s:%d:0\"]\ntrusted_hash = \"sha256:%x\"\n", file, event, group, sha256.Sum256(identity)))
	}
}

func TestCodexHooksGoWhereTheUsersAre(t *testing.T) {
	for name, original := range map[string]string{
		"tables":       lintHook,
		"CRLF, no end": strings.TrimSpace(strings.ReplaceAll(lintHook, "\n", "\r\n")),
		"an array":     "[hooks]\nStop = [\n  { hooks = [{ type = 'command', command = 'make lint' }] }, # mine\n]\n",
		"dotted keys":  "hooks.Stop = [{ hooks = [{ type = 'command', command = 'make lint' }] }]\n",
	} {
		t.Run(name, func(t *testing.T) {
			s, installer := newSetup(t)
			path := s.Home + "/.codex/config.toml"
			s.Write(path, original)
			s.Check(apply(installer, "codex", true))
			installer.Binary = "/moved/muster"
			s.Check(apply(installer, "codex", true))
			config, err := confedit.ParseTOML[struct {
				Hooks map[string][]struct{ Hooks []struct{ Command string } }
			}](s.Read(path))
			s.Check(err)
			stop := config.Hooks["Stop"]
			if len(config.Hooks) != 10 || len(stop) != 2 || stop[1].Hooks[0].Command != setup.HookCommand("/moved/muster", board.Codex) {
				t.Error(s.Read(path))
			}
			if _, err := os.Stat(s.Home + "/.codex/hooks.json"); err == nil {
				t.Error("hooks.json was made")
			}
			if s.Check(apply(installer, "codex", false)); s.Read(path) != original {
				t.Errorf("uninstall left %q", s.Read(path))
			}
		})
	}
}

func TestCodexHooksMoveToTheUsersAndAreTrustedThere(t *testing.T) {
	s, installer, _ := firstRelease(t)
	config, filed := s.Home+"/.codex/config.toml", s.Home+"/.codex/hooks.json"
	s.Append(config, lintHook)
	trust(s, filed, installer.Binary+" hook codex", "")
	s.Check(apply(installer, "codex", true))
	if _, err := os.Stat(filed); err == nil {
		t.Error("hooks.json is still there")
	}
	if h := installer.Hooks(board.Codex); !h.Untrusted || len(h.Missing) > 0 {
		t.Errorf("before the review: %+v", h)
	}
	trust(s, config, setup.HookCommand(installer.Binary, board.Codex), "stop")
	if h := installer.Hooks(board.Codex); h.Untrusted || h.Reworded || h.Fault != nil {
		t.Errorf("after the review: %+v", h)
	}
}

func TestAHandlerAddedToMustersCodexGroupStays(t *testing.T) {
	s, installer := newSetup(t)
	path := s.Home + "/.codex/config.toml"
	s.Write(path, lintHook)
	s.Check(apply(installer, "codex", true))
	s.Append(path, "[[hooks.Interrupt.hooks]]\ntype = 'command'\ncommand = 'say'\n")
	s.Check(apply(installer, "codex", false))
	config, err := confedit.ParseTOML[struct {
		Hooks map[string][]struct{ Hooks []struct{ Command string } }
	}](s.Read(path))
	if err != nil || fmt.Sprint(config.Hooks) != "map[Interrupt:[{[{say}]}] Stop:[{[{make lint}]}]]" {
		t.Errorf("%v: %s", err, s.Read(path))
	}
}
