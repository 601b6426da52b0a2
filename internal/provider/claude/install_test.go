package claude_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"muster/internal/confedit"
	"muster/internal/stage/installtest"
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
