package opencode

import "testing"

func TestOnlyAPersonsTextIsAPrompt(t *testing.T) {
	for marks, want := range map[string]int{``: 1, `,"synthetic":true`: 0, `,"ignored":true`: 0} {
		payload := `{"type":"message.part.updated","properties":{"sessionID":"s","part":{"type":"text","text":"Go"` + marks + `}}}`
		if got := (Provider{}).Report([]byte(payload))["s"]; len(got) != want {
			t.Errorf("%s: got %+v", marks, got)
		}
	}
}
