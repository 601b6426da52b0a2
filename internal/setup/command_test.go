package setup_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"

	"muster/internal/board"
	"muster/internal/provider/claude"
	"muster/internal/setup"
	"muster/internal/stage"
)

// newMachine has muster in ~/.local/bin, and a stand-in for each agent, all on PATH.
func newMachine(t *testing.T) (*stage.Stage, setup.Setup) {
	s := stage.New(t)
	bin := s.Home + "/.local/bin"
	for _, name := range []string{"muster", "claude", "codex", "opencode"} {
		s.Write(bin+"/"+name, "#!/bin/sh\n")
		s.Check(os.Chmod(bin+"/"+name, 0o700))
	}
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	return s, setup.Setup{Binary: bin + "/muster", Store: s.Store}
}

// findings returns what doctor says at one level.
func findings(t *testing.T, installer setup.Setup, level setup.Level) (text string) {
	for _, section := range installer.Doctor(t.Context()) {
		for _, f := range section.Findings {
			if f.Level == level {
				text += section.Name + ": " + f.Text + "\n"
			}
		}
	}
	return text
}

func inJSON(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted[1 : len(quoted)-1])
}

func TestTheHookIsSilentWhateverBecomesOfMuster(t *testing.T) {
	s, installer := newMachine(t)
	for name, script := range map[string]string{
		"missing":       "",
		"out of memory": "#!/bin/sh\necho fatal error >&2; echo more; exit 2\n",
		"no loader":     "#!/nowhere\n",
		"killed":        "#!/bin/sh\nkill -PIPE $$\n",
	} {
		s.Write(installer.Binary, script)
		s.Check(os.Chmod(installer.Binary, 0o700))
		if script == "" {
			s.Check(os.Remove(installer.Binary))
		}
		var output strings.Builder
		hook := exec.Command("/bin/sh", "-c", setup.HookCommand(installer.Binary, board.Claude))
		hook.Stdout, hook.Stderr = &output, &output
		input, err := hook.StdinPipe()
		s.Check(err)
		s.Check(hook.Start())
		_, unread := input.Write(make([]byte, 1<<20))
		s.Check(input.Close())
		if err := hook.Wait(); err != nil || unread != nil || output.Len() > 0 {
			t.Errorf("%s: %v, input %v, output %q", name, err, unread, output.String())
		}
	}
}

func TestTheUsersSpellingOfTheHookIsKept(t *testing.T) {
	for _, spelling := range []string{
		`"$HOME/.local/bin/muster"`, `${HOME}/.local/bin/muster`, `"$HOME"/.local/'bin'/muster`, `~/.local/bin/muster`, `muster`,
		`"${UNSET:-$HOME/.local}/bin/muster"`, `TZ=UTC env A="b c" muster`, `$(which muster)`, `"$(command -v muster)"`,
	} {
		t.Run(spelling, func(t *testing.T) {
			s, installer := newMachine(t)
			path := s.Home + "/.claude/settings.json"
			s.Check(apply(installer, "claude", true))
			spelt := strings.ReplaceAll(s.Read(path), installer.Binary, inJSON(spelling))
			s.Write(path, spelt)
			if broken := findings(t, installer, setup.Broken); broken != "" {
				t.Error(broken)
			}
			if s.Check(apply(installer, "claude", true)); s.Read(path) != spelt {
				t.Errorf("a reinstall wrote %s", s.Read(path))
			}
			s.Write(path, `{"hooks":{"Stop":[{"hooks":[{"type":"command","command":"`+inJSON(spelling)+` hook claude","timeout":77}]}]}}`)
			s.Check(apply(installer, "claude", true))
			guarded := strings.Count(s.Read(path), inJSON(spelling)+" hook claude >/dev/null")
			if guarded != len(claude.HookNames()) || !strings.Contains(s.Read(path), `"timeout":77`) {
				t.Errorf("a reinstall over one bare hook wrote %s", s.Read(path))
			}
			if s.Check(apply(installer, "claude", false)); strings.Contains(s.Read(path), "muster") {
				t.Errorf("uninstall left %s", s.Read(path))
			}
		})
	}
}

func TestACommandThatDoesMoreIsTheUsers(t *testing.T) {
	for _, command := range []string{`make lint; muster hook claude`, `tee log | muster hook claude`, `muster hook claude && say done`} {
		s, installer := newMachine(t)
		path := s.Home + "/.claude/settings.json"
		original := `{"hooks":{"Stop":[{"hooks":[{"type":"command","command":"` + command + `"}]}]}}`
		s.Write(path, original)
		if s.Check(apply(installer, "claude", true)); strings.Count(s.Read(path), "hook claude") != len(claude.HookNames()) {
			t.Errorf("install wrote %s", s.Read(path))
		}
		if s.Check(apply(installer, "claude", false)); s.Read(path) != original {
			t.Errorf("uninstall left %s", s.Read(path))
		}
	}
}

func TestAHookFollowsTheLinkAndNotItsTarget(t *testing.T) {
	s, installer := newMachine(t)
	s.Check(apply(installer, "claude", true))
	s.Check(os.Symlink(installer.Binary, s.Root+"/bin/muster"))
	installer.Binary = s.Root + "/bin/muster"
	s.Check(apply(installer, "claude", true))
	if settings := s.Read(s.Home + "/.claude/settings.json"); strings.Contains(settings, ".local") {
		t.Error(settings)
	}
}
