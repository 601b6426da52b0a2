//go:build public

package feed_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"muster/internal/session"
	"muster/test/stage"
)

// TestPublishedRuns reads other people's run files where they lie. PUBLIC_RUNS
// names a folder of session directories, each with an expected.json.
func TestPublishedRuns(t *testing.T) {
	found, _ := filepath.Glob(filepath.Join(os.Getenv("PUBLIC_RUNS"), "*", "expected.json"))
	if len(found) == 0 {
		t.Fatal("PUBLIC_RUNS holds no runs")
	}
	states := map[string]session.State{
		"running": session.Working, "progress": session.Working, "completed": session.Done, "done": session.Done, "failed": session.Failed,
	}
	for _, path := range found {
		dir := filepath.Dir(path)
		t.Run(filepath.Base(dir), func(t *testing.T) {
			c := newScene(t)
			var want struct {
				Name, State           string
				Phases                []string
				Agents, AgentsByPhase map[string]int
				TotalTokens           int
			}
			c.Check(json.Unmarshal([]byte(c.Read(path)), &want))
			records, _ := filepath.Glob(dir + "/workflows/*.json")
			runs, _ := filepath.Glob(dir + "/subagents/workflows/*")
			id := strings.TrimSuffix(filepath.Base(append(records, runs...)[0]), ".json")
			record := struct{ TaskID string }{"t1"}
			if len(records) > 0 {
				c.Check(json.Unmarshal([]byte(c.Read(records[0])), &record))
			} else {
				// Only its launch names a run that has neither record nor script.
				record.TaskID += `","workflowName":"` + want.Name
			}
			c.Event("PostToolUse", fmt.Sprintf(`"tool_name":"Workflow","tool_response":{"runId":%q,"taskId":"%s","transcriptDir":%q}`,
				id, record.TaskID, dir+"/subagents/workflows/"+id))
			w := c.group()
			equal(t, "name", w.Name, cmp.Or(want.Name, id))
			equal(t, "state", w.State, states[want.State])
			byState := map[session.State]int{}
			byPhase := map[string]int{}
			tokens := 0
			for _, a := range w.Agents {
				byState[a.State]++
				byPhase[a.Phase]++
				tokens += a.Tokens
			}
			equal(t, "kinds of state", len(byState), len(want.Agents))
			for state, n := range want.Agents {
				equal(t, state, byState[states[state]], n)
			}
			countsDiffer := want.AgentsByPhase != nil && (!maps.Equal(byPhase, want.AgentsByPhase) || tokens != want.TotalTokens)
			if countsDiffer || !slices.Equal(stage.PhaseTitles(w), want.Phases) {
				t.Errorf("phases %q, agents %v and %d tokens; want %+v", stage.PhaseTitles(w), byPhase, tokens, want)
			}
		})
	}
}
