package pi_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"muster/internal/board"
	"muster/internal/provider/pi"
	"muster/test/stage"
)

const oneStepRuns = `{"state":"running","steps":[{"workflowKey":"a","label":"Read","phase":"Review","status":"running","runId":"kid"}]}`

// prompted returns a Pi in the middle of a turn.
func prompted(s *stage.Stage, thread string) *stage.Agent {
	a := s.Agent(pi.Name)
	a.Hook(fmt.Sprintf(`{"type":"before_agent_start","prompt":"audit","ctx":{"sessionId":%q,"cwd":%q}}`, thread, s.Repo))
	return a
}

// launched starts a run in the background, and returns the path of its status.
func launched(a *stage.Agent, id string) string {
	dir := filepath.Join(a.Home, "runs", id)
	a.Check(os.MkdirAll(dir, 0o700))
	a.Hook(fmt.Sprintf(`{"bus":"subagent:async-started","mode":"workflow","id":%q,"asyncDir":%q}`, id, dir))
	return filepath.Join(dir, "status.json")
}

func foregroundUpdate(call string) string {
	return fmt.Sprintf(`{"type":"tool_execution_update","toolName":"subagent","toolCallId":%[1]q,"partialResult":{"details":`+
		`{"mode":"workflow","runId":%[1]q,"workflow":{"trace":[{"key":"a","label":"Read","state":"started"}]}}}}`, call)
}

func showsRuns(s *stage.Stage, view func() board.Snapshot, want string) {
	s.T.Helper()
	s.Settles(func() string {
		var runs []string
		for _, session := range view().Sessions() {
			for _, g := range session.Groups {
				text := fmt.Sprintf("%s %s %q", g.Name, g.State, g.Note)
				for _, a := range g.Agents {
					text += fmt.Sprintf(" %s:%s", a.Label, a.State)
				}
				runs = append(runs, text)
			}
		}
		if got := strings.Join(runs, "; "); got != want {
			return fmt.Sprintf("the runs are %s, want %s", got, want)
		}
		return ""
	})
}

func TestOddStatusKeepsTheRun(t *testing.T) {
	s := stage.New(t)
	a := prompted(s, "t")
	status := launched(a, "run")
	live := s.Watch()
	for _, odd := range []string{"", "[]", "{}", oneStepRuns[:40]} {
		s.Write(status, odd)
		showsRuns(s, s.Board, `audit unknown "the run's status is unreadable"`)
	}
	s.Write(status, oneStepRuns)
	showsRuns(s, live, `audit working "" Read:working`)
	s.Write(status, oneStepRuns[:40])
	showsRuns(s, live, `audit working "the run's status is unreadable" Read:working`)
	s.Check(os.Remove(status))
	showsRuns(s, live, `audit working "the run's status is missing" Read:working`)
	a.Hook(`{"bus":"subagent:async-complete","mode":"workflow","id":"run","state":"failed"}`)
	showsRuns(s, live, `audit failed "the run's status is missing" Read:stopped`)
}

func TestRunThatResumesItselfIsOneGroup(t *testing.T) {
	s := stage.New(t)
	a := prompted(s, "t")
	s.Write(launched(a, "one"), `{"state":"stopped"}`)
	s.Write(launched(a, "two"), `{"state":"stopped","workflow":{"reusedFrom":"one"}}`)
	s.Write(launched(a, "three"), `{"state":"running","workflow":{"reusedFrom":"two"}}`)
	s.Write(launched(a, "loop"), `{"state":"failed","workflow":{"reusedFrom":"loop"}}`)
	showsRuns(s, s.Board, `audit working ""; audit failed ""`)
}

func TestForegroundRunEndings(t *testing.T) {
	const end = `{"type":"tool_execution_end","toolName":"subagent","toolCallId":"call|1","isError":true,"result":%s}`
	const failed = `{"content":"boom\n at /path","details":{"mode":"workflow","runId":"call|1"}}`
	for name, test := range map[string]struct{ event, want string }{
		"Esc":               {fmt.Sprintf(end, `{"details":{}}`), `audit stopped "" Read:stopped`},
		"a script's error":  {fmt.Sprintf(end, failed), `audit failed "boom" Read:stopped`},
		"the end goes lost": {`{"type":"agent_settled"}`, `audit stopped "" Read:stopped`},
	} {
		t.Run(name, func(t *testing.T) {
			s := stage.New(t)
			a := prompted(s, "t")
			a.Hook(foregroundUpdate("call|1"))
			showsRuns(s, s.Board, `audit working "" Read:queued`)
			a.Hook(test.event)
			showsRuns(s, s.Board, test.want)
		})
	}
}

func TestTwoSessionsWithOneCallIDHaveARunEach(t *testing.T) {
	s := stage.New(t)
	prompted(s, "t1").Hook(foregroundUpdate("call_1"))
	prompted(s, "t2").Hook(foregroundUpdate("call_1"))
	showsRuns(s, s.Board, `audit working "" Read:queued; audit working "" Read:queued`)
}

func TestRunIsNamedAfterItsScript(t *testing.T) {
	s := stage.New(t)
	a := prompted(s, "t")
	a.Hook(`{"type":"tool_execution_start","toolName":"subagent","toolCallId":"c","args":{"workflow":"./flows/release.js"}}`)
	s.Write(launched(a, "one"), `{"state":"running"}`)
	a.Hook(`{"type":"agent_settled"}`)
	s.Write(launched(a, "0123456789"), `{"state":"running"}`)
	showsRuns(s, s.Board, `release working ""; workflow 01234567 working ""`)
}

func TestAskingAboutARunBeginsNone(t *testing.T) {
	s := stage.New(t)
	prompted(s, "t").Hook(`{"type":"tool_execution_end","toolName":"subagent","toolCallId":"c",` +
		`"result":{"details":{"mode":"workflow","runId":"another"}}}`)
	showsRuns(s, s.Board, "")
}
