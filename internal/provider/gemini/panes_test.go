package gemini

import (
	"strings"
	"testing"
)

func TestWhichScriptsAreGemini(t *testing.T) {
	for command, want := range map[string]bool{
		"node /usr/bin/gemini":                                true,
		"node --max-old-space-size=4096 /usr/bin/gemini -m x": true,
		"node /lib/@google/gemini-cli/bundle/gemini.js":       true,
		"node server.js gemini":                               false,
		"node":                                                false,
	} {
		if got := runsGemini(strings.Fields(command)); got != want {
			t.Errorf("%s: got %t", command, got)
		}
	}
}
