package gemini_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"muster/internal/provider"
	"muster/internal/provider/gemini"
	"muster/test/stage/installtest"
)

func TestInstallKeepsCommentsAndAddsNoTrailingComma(t *testing.T) {
	m := installtest.New(t)
	path := filepath.Join(m.Home, ".gemini/settings.json")
	const mine = "// mine\n{\n  \"hooks\": {\n    \"AfterAgent\": [\n      {\"hooks\": []} // none yet\n" +
		"    ]\n  } /* last */\n} // no line end"
	m.Write(path, mine)
	m.Install("gemini")
	dense := strings.Join(strings.Fields(m.Read(path)), "")
	for _, want := range []string{"//noneyet", "/*last*/", `"name":"muster"`, `"timeout":5000`, "||true"} {
		if !strings.Contains(dense, want) {
			t.Errorf("no %s in\n%s", want, m.Read(path))
		}
	}
	if strings.Contains(dense, ",]") || strings.Contains(dense, ",}") {
		t.Errorf("Gemini CLI would not start with\n%s", m.Read(path))
	}
	m.Uninstall("gemini")
	m.Holds(path, mine)
}

func TestDoctorExplainsWhatKeepsHooksFromRunning(t *testing.T) {
	for _, c := range []struct{ settings, trusted, want string }{
		{`{}`, ``, "is not trusted yet"},
		{`{}`, `{"HOME/work/shopping": "TRUST_FOLDER"}`, "is not trusted yet"},
		{`{}`, `{"HOME/work": "TRUST_FOLDER"} // mine`, "this folder is trusted"},
		{`{}`, `{"HOME/work/other": "TRUST_PARENT"}`, "this folder is trusted"},
		{`{}`, `{"HOME/work/shop": "DO_NOT_TRUST", "HOME": "TRUST_FOLDER"}`, "shop is untrusted"},
		{`{}`, `{"HOME": "TRUST_FOLDER", "/elsewhere": "DO_NOT_TRUST"}`, "not trusted: /elsewhere"},
		{`{}`, `{"`, "cannot tell which folders"},
		{`{"security": {"folderTrust": {"enabled": false}}}`, ``, "every folder is trusted"},
		{`{"hooksConfig": {"enabled": false}}`, ``, "hooksConfig.enabled is false"},
		{`{"hooksConfig": {"disabled": ["muster"]}}`, ``, "hooksConfig.disabled lists muster"},
		{`{"ui": {"dynamicWindowTitle": false}}`, ``, "reads blocked until it ends"},
	} {
		t.Run(c.want, func(t *testing.T) {
			m := installtest.New(t)
			here := filepath.Join(m.Home, "work/shop")
			m.Check(os.MkdirAll(here, 0o700))
			t.Chdir(here)
			m.Write(filepath.Join(m.Home, ".gemini/settings.json"), c.settings)
			if c.trusted != "" {
				m.Write(filepath.Join(m.Home, ".gemini/trustedFolders.json"), strings.ReplaceAll(c.trusted, "HOME", m.Home))
			}
			m.Install("gemini")
			if got := fmt.Sprint(gemini.Provider{}.InspectHooks(provider.Binary(m.Setup.Binary))); !strings.Contains(got, c.want) {
				t.Errorf("got %s", got)
			}
		})
	}
}

func TestAReinstallPassesOnTheKeysThatAnEarlierOneDidNot(t *testing.T) {
	m := installtest.New(t)
	path := filepath.Join(m.Home, ".gemini/settings.json")
	m.Write(path, "{}")
	m.Install("mcp")
	m.Write(path, strings.ReplaceAll(m.Read(path), "SSH_AUTH_SOCK", "MY_OWN"))
	m.Install("mcp")
	if got := m.Read(path); !strings.Contains(got, "${SSH_AUTH_SOCK:-}") || !strings.Contains(got, "${MY_OWN:-}") {
		t.Error(got)
	}
}
