package opencode

import (
	"fmt"
	"testing"

	"muster/internal/provider"
)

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
