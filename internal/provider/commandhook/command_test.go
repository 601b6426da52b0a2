package commandhook_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"

	"muster/internal/provider/commandhook"
	"muster/test/stage"
	"muster/test/stage/installtest"
)

func inJSON(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted[1 : len(quoted)-1])
}

func TestTheHookIsSilentWhateverBecomesOfMuster(t *testing.T) {
	m := installtest.New(t)
	for name, script := range map[string]string{
		"missing":       "",
		"out of memory": "#!/bin/sh\necho fatal error >&2; echo more; exit 2\n",
		"no loader":     "#!/nowhere\n",
		"killed":        "#!/bin/sh\nkill -PIPE $$\n",
	} {
		m.WriteProgram(m.Setup.Binary, script)
		if script == "" {
			m.Check(os.Remove(m.Setup.Binary))
		}
		var output strings.Builder
		hook := exec.Command("/bin/sh", "-c", commandhook.Command(m.Setup.Binary, stage.Claude))
		hook.Stdout = &output
		hook.Stderr = &output
		input, err := hook.StdinPipe()
		m.Check(err)
		m.Check(hook.Start())
		_, writeErr := input.Write(make([]byte, 1<<20))
		m.Check(input.Close())
		err = hook.Wait()
		if err != nil || writeErr != nil || output.Len() > 0 {
			t.Errorf("%s: %v, input %v, output %q", name, err, writeErr, output.String())
		}
	}
}

func TestTheUsersSpellingOfTheHookIsKept(t *testing.T) {
	for _, spelling := range []string{
		`"$HOME/.local/bin/muster"`, `${HOME}/.local/bin/muster`, `"$HOME"/.local/'bin'/muster`, `~/.local/bin/muster`, `muster`,
		`"${UNSET:-$HOME/.local}/bin/muster"`, `TZ=UTC env A="b c" muster`, `$(which muster)`, `"$(command -v muster)"`,
	} {
		t.Run(spelling, func(t *testing.T) {
			m, path := newMachine(t)
			m.Install("claude")
			respelled := strings.ReplaceAll(m.Read(path), m.Setup.Binary, inJSON(spelling))
			m.Write(path, respelled)
			m.NothingIsBroken()
			m.Install("claude")
			m.Holds(path, respelled)

			m.Write(path, `{"hooks":{"Stop":[{"hooks":[{"type":"command","command":"`+inJSON(spelling)+` hook claude","timeout":77}]}]}}`)
			m.Install("claude")
			guarded := strings.Count(m.Read(path), inJSON(spelling)+" hook claude >/dev/null")
			if guarded != eventCount || !strings.Contains(m.Read(path), `"timeout":77`) {
				t.Errorf("a reinstall over one bare hook wrote %s", m.Read(path))
			}
			m.Uninstall("claude")
			if strings.Contains(m.Read(path), "muster") {
				t.Errorf("uninstall left %s", m.Read(path))
			}
		})
	}
}

func TestACommandThatDoesMoreIsTheUsers(t *testing.T) {
	for _, command := range []string{
		`make lint; muster hook claude`, `tee log | muster hook claude`, `muster hook claude && say done`,
		`sh -c 'muster hook claude'`, `muster hook claude &`, `(muster hook claude)`, `timeout 2 muster hook claude`,
	} {
		m, path := newMachine(t)
		original := `{"hooks":{"Stop":[{"hooks":[{"type":"command","command":"` + command + `"}]}]}}`
		m.Write(path, original)
		m.Install("claude")
		if strings.Count(m.Read(path), "hook claude") != eventCount {
			t.Errorf("install wrote %s", m.Read(path))
		}
		m.Uninstall("claude")
		m.Holds(path, original)
	}
}

func TestACommandThatOnlySpeaksOfTheHookIsNone(t *testing.T) {
	for _, command := range []string{`say done # muster hook claude`, `echo 'was: muster hook claude'`} {
		m, path := newMachine(t)
		m.Write(path, `{"hooks":{"Stop":[{"hooks":[{"type":"command","command":"`+command+`"}]}]}}`)
		m.Install("claude")
		if strings.Count(m.Read(path), "hook claude >/dev/null") != eventCount {
			t.Errorf("install wrote %s", m.Read(path))
		}
	}
}

func TestAHookFollowsTheLinkAndNotItsTarget(t *testing.T) {
	m, path := newMachine(t)
	m.Install("claude")
	link := m.Root + "/bin/muster"
	m.Check(os.Symlink(m.Setup.Binary, link))
	m.Setup.Binary = link
	m.Install("claude")
	if strings.Contains(m.Read(path), ".local") {
		t.Error(m.Read(path))
	}
}
