package opencode

import (
	"strings"
	"testing"
)

func TestOnlyAPersonsTextIsAPrompt(t *testing.T) {
	for marks, want := range map[string]int{``: 1, `,"synthetic":true`: 0, `,"ignored":true`: 0} {
		payload := `{"type":"message.part.updated","properties":{"sessionID":"s","part":{"type":"text","text":"Go"` + marks + `}}}`
		if got := (Provider{}).Report([]byte(payload))["s"]; len(got) != want {
			t.Errorf("%s: got %+v", marks, got)
		}
	}
}

func TestARequestIsPartialOnlyIfThePluginCutIt(t *testing.T) {
	for command, want := range map[string]bool{strings.Repeat("x", 500): false, "x" + cutMark + "x": true} {
		payload := `{"type":"permission.asked","properties":{"id":"p","sessionID":"s","permission":"bash","patterns":["` + command + `"]}}`
		if got := (Provider{}).Report([]byte(payload))["s"]; len(got) != 1 || got[0].Request.Partial != want {
			t.Errorf("%s: got %+v", command, got)
		}
	}
}
