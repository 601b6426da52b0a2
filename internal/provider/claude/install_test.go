package claude_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"muster/internal/confedit"
	"muster/internal/provider"
	"muster/test/stage/installtest"
)

func TestNoHarmfulEventIsRegistered(t *testing.T) {
	m := installtest.New(t)
	m.Install("claude")
	settings := m.Read(m.Home + "/.claude/settings.json")
	harmful := []string{
		"Interrupt", "PreModelSwitch", "PostModelSwitch", "DirectoryAdded", "PreSkillShellCommand", "WorktreeCreate", "WorktreeRemove",
	}
	for _, event := range harmful {
		if strings.Contains(settings, event) {
			t.Errorf("%s is registered", event)
		}
	}
}

func TestClaudesOwnSaveSurvivesAnInstall(t *testing.T) {
	m := installtest.New(t)
	path := m.Home + "/.claude.json"
	m.Write(path, `{"numStartups":7}`)
	m.Check(os.Mkdir(path+".lock", 0o700))
	m.Check(os.Chtimes(path+".lock", time.Now(), time.Now().Add(time.Hour)))
	plan, err := m.Setup.PlanInstall("mcp")
	m.Check(err)

	applied := make(chan error)
	go func() { applied <- plan.Edits[0].Apply() }()
	m.Write(path, `{"numStartups":8}`)
	m.Check(os.Remove(path + ".lock"))
	m.Check(<-applied)

	doc, err := confedit.ReadDocument(path, false)
	m.Check(err)
	if !doc.At("mcpServers", "muster").Exists() || !strings.Contains(m.Read(path), `"numStartups":8`) {
		t.Error(m.Read(path))
	}
}

func TestAnOlderInstallGainsAnswersAndSaysSo(t *testing.T) {
	m, _ := installtest.NewFirstRelease(t)
	const lack = "claude: its prompts cannot be answered"
	if advice := m.Findings(provider.Advice); !strings.Contains(advice, lack) {
		t.Errorf("before: %s", advice)
	}
	plan, err := m.Setup.PlanInstall("claude")
	m.Check(installtest.Apply(plan, err))
	if notes := strings.Join(plan.Notes, "\n"); !strings.Contains(notes, "answers = false") {
		t.Errorf("install said %q", notes)
	}
	if fine := m.Findings(provider.Fine); !strings.Contains(fine, "claude: its prompts can be answered") {
		t.Errorf("after: %s", fine)
	}
}

func TestACrashOfTheWaitingHookIsNoDecision(t *testing.T) {
	m := installtest.New(t)
	m.Install("claude")
	doc, err := confedit.ReadDocument(m.Home+"/.claude/settings.json", false)
	m.Check(err)
	command := doc.At("hooks", "PermissionRequest").Elements()[1].Get("hooks").Elements()[0].Get("command").Text()
	for script, want := range map[string]string{`echo panic >&2; exit 2`: "", `kill -9 $$`: "", `echo "$@"`: "ask claude"} {
		m.WriteProgram(m.Setup.Binary, "#!/bin/sh\n"+script)
		if out, err := m.Try("sh", "-c", command); err != nil || out != want {
			t.Errorf("%s: printed %q (error: %v)", script, out, err)
		}
	}
}
