package feed_test

import (
	"fmt"
	"testing"

	"muster/internal/actor"
	"muster/internal/board"
)

func TestARunsPhasesWithOneTitleStayApart(t *testing.T) {
	c := newScene(t)
	r := c.RunOf("x", "t1")
	c.Event("PostToolUse", r.LaunchFields("x", "Review", "Fix", "Review"))
	for i, phase := range []string{"Review", "Fix", "Review", "Review"} {
		id := fmt.Sprint("a", i)
		c.Append(r.Journal(), actor.Attempt{Key: id, ID: id, Label: id, Phase: phase}.Started())
	}
	placed := func() string {
		var indexes []int
		for _, a := range c.group().Agents {
			indexes = append(indexes, *a.PhaseIndex)
		}
		return fmt.Sprint(len(c.group().Phases), indexes)
	}
	equal(t, "by the journal's order", placed(), "3 [0 1 2 2]")
	c.Write(r.RecordPath(), `{"taskId":"t1","status":"completed","workflowProgress":[
		{"type":"workflow_phase","index":1,"title":"Review"},{"type":"workflow_phase","index":2,"title":"Fix"},
		{"type":"workflow_phase","index":3,"title":"Review"},
		{"type":"workflow_agent","agentId":"a0","phaseIndex":1,"state":"done"},
		{"type":"workflow_agent","agentId":"a1","phaseIndex":2,"state":"done"},
		{"type":"workflow_agent","agentId":"a2","phaseIndex":3,"state":"done"},
		{"type":"workflow_agent","agentId":"a3","phaseIndex":1,"state":"done"}]}`)
	equal(t, "by the record", placed(), "3 [0 1 2 0]")
}

func TestADismissedRunShowsWhileItsAgentAsks(t *testing.T) {
	c := newScene(t)
	c.Launch("x", "t1").Start("a")
	c.Check(c.Store.Dismiss([]board.Dismissal{c.group().Dismissal()}))
	c.shows("working")
	const call = `"agent_id":"a","agent_type":"workflow-subagent","tool_name":"Bash","tool_input":{"command":"ls"}`
	c.Event("PermissionRequest", call)
	c.shows("blocked [x:blocked a:blocked]")
	c.Event("PostToolUse", call)
	c.shows("working")
}
