package opencode_test

import (
	"strings"
	"testing"

	"muster/internal/provider"
	"muster/test/stage/installtest"
)

func TestDoctorSaysWhatAnOlderPluginLacks(t *testing.T) {
	m := installtest.New(t)
	m.Install("opencode")
	path := m.Home + "/.config/opencode/plugins/muster.js"
	m.Write(path, m.Read(path)+"// older\n")
	if advice := m.Findings(provider.Advice); !strings.Contains(advice, "answers and prompts from the dashboard") {
		t.Error(advice)
	}
}
