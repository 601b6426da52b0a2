package opencode

import (
	"fmt"
	"strings"
	"testing"

	"muster/internal/provider"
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

func TestACallBeforeMusterHasConnectedIsNoDenial(t *testing.T) {
	for tool, want := range map[string]int{"muster_delegate_task": 0, "muster_task_status": 0, "shell": 1, "other_muster_tool": 1} {
		reason := fmt.Sprintf("No tool named %q is currently available. Please use a tool from the available tool list.", tool)
		line := fmt.Appendf(nil, `{"type":"tool_use","part":{"type":"tool","tool":%q,"state":{"status":"error","error":%q}}}`, tool, reason)
		var progress provider.Output
		Provider{}.ReadOutput(&progress, line)
		if len(progress.Denied) != want {
			t.Errorf("%s: denied is %q, want %d of them", tool, progress.Denied, want)
		}
	}
}
