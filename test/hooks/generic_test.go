package hooks

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"muster/internal/provider"
	"muster/internal/session"
	"muster/test/rig"
	"muster/test/stage"
)

func TestAGenericRowGoesFromAnyStateToAnyOther(t *testing.T) {
	s := stage.New(t)
	rig.ReportState(s, fmt.Sprintf(`{"provider":"aider","state":"idle","title":"Fix\u001b[2J it","model":"m","cwd":%q}`, s.Repo))
	states := []session.State{session.Idle, session.Working, session.Blocked, session.Waiting, session.Done, session.Failed}
	for _, from := range states {
		for _, to := range states {
			rig.ReportState(s, fmt.Sprintf(`{"provider":"aider","state":%q,"preview":"before"}`, from))
			rig.ReportState(s, fmt.Sprintf(`{"provider":"aider","state":%q,"preview":"after"}`, to))
			row := rig.OnlySession(s)
			// No idle row has a preview.
			previewed := row.Preview == "after" || to == session.Idle
			if row.State != to || !previewed || row.Title != "Fix it" || row.Model != "m" || row.Provider != "aider" {
				t.Errorf("%s to %s: %+v", from, to, row)
			}
		}
	}
	if record := rig.OnlySession(s).Record; record.Process.PID != os.Getpid() || record.Dir != s.Repo {
		t.Errorf("%+v", record)
	}
}

func TestARepeatedGenericRequestIsNotANewOne(t *testing.T) {
	s := stage.New(t)
	const payload = `{"provider":"aider","state":"blocked","preview":"rm?"}`
	rig.ReportState(s, payload)
	id := rig.OnlySession(s).ID
	first := provider.SessionRecord(s.Store, id).Requests[0]
	rig.ReportState(s, payload)
	if open := provider.SessionRecord(s.Store, id).Requests; len(open) != 1 || open[0] != first {
		t.Errorf("%+v, after %+v", open, first)
	}
	if shown := s.Run("muster", "show", id); !strings.Contains(shown, "rm?") {
		t.Error(shown)
	}
}

func TestDoctorShowsBadGenericInput(t *testing.T) {
	s := stage.New(t)
	for payload, want := range map[string]string{
		`working`:                                        "generic: read the event",
		`["aider"]`:                                      "want one JSON object",
		`{"state":"done"}`:                               `"provider" must be`,
		`{"provider":"../x","state":"done"}`:             `not "../x"`,
		`{"provider":"claude","state":"done"}`:           "muster install claude",
		`{"provider":"a"}`:                               `"state" must be`,
		`{"provider":"a","state":"exited"}`:              `not "exited"`,
		`{"provider":"a","state":"done","pid":"12"}`:     "whole number",
		`{"provider":"a","state":"done","pid":0}`:        "no running process",
		`{"provider":"a","state":"done","pid":99999999}`: "no running process",
		`{"provider":"a","state":"done","title":1}`:      `"title" must be a string`,
		`{"provider":"a","state":"done","thread":"a/b"}`: `"thread" must be`,
	} {
		s.Write(s.Store.FaultLog(), "")
		rig.ReportState(s, payload)
		if report, _ := s.Try("muster", "doctor"); !strings.Contains(report, want) {
			t.Errorf("%s: doctor does not say %q:\n%s", payload, want, report)
		}
	}
	s.Shows(s.Board, "")
}

func TestAGenericRowStopsAtItsPanesShell(t *testing.T) {
	s := stage.New(t)
	agent := rig.AgentScript(s, "claude", "agent", rig.HookLine(s, "claude", "t", "UserPromptSubmit")+rig.Waits)
	s.Write(s.Root+"/pane", `echo '{"provider":"aider","state":"done"}' | sh -c 'muster hook generic; true'
echo '{"provider":"server","state":"done","pid":'$PPID'}' | muster hook generic
`+agent+"\ntrue\n")
	pane := rig.InPane(s, "cd "+s.Repo+"; exec sh "+s.Root+"/pane")
	// An agent that the same shell starts later is not the row's child.
	s.Shows(s.Board, "done | working")
	row := s.Board().Cards[0].Sessions[0]
	if row.Pane != pane || fmt.Sprint(row.Record.Process.PID) != s.Format(pane, "#{pane_pid}") {
		t.Errorf("%+v", row)
	}
	if log := s.Read(s.Store.FaultLog()); !strings.Contains(log, "above the pane's process") {
		t.Errorf("the log says %q", log)
	}
	s.Tmux("kill-pane", "-t", pane)
	s.Shows(s.Board, "")
}

func TestTheGenericRecipeInTheDocs(t *testing.T) {
	page, err := os.ReadFile("../../docs/providers.md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(page), "## Any other agent")
	_, recipe, _ := strings.Cut(section, "```sh\n")
	recipe, _, _ = strings.Cut(recipe, "```")
	for status, want := range []session.State{session.Done, session.Failed} {
		t.Run(string(want), func(t *testing.T) {
			s := stage.New(t)
			s.Write(s.Root+"/with-row", recipe)
			s.Write(s.Root+"/my.agent", fmt.Sprintf("#!/bin/sh\n%sexit %d\n", rig.Waits, status))
			s.Check(os.Chmod(s.Root+"/with-row", 0o700))
			s.Check(os.Chmod(s.Root+"/my.agent", 0o700))
			pane := rig.InPane(s, fmt.Sprintf("%s/with-row %[1]s/my.agent; echo status $?; read line", s.Root))
			if row := rig.OnlySession(s); row.State != session.Working || row.Pane != pane || row.Provider != "my-agent" {
				t.Errorf("%+v", row)
			}
			s.Tmux("send-keys", "-t", pane, "Enter")
			s.Screen(pane, fmt.Sprint("status ", status))
			if row := rig.OnlySession(s); row.State != session.Exited || row.Outcome != want || row.Note != "" {
				t.Errorf("%+v", row)
			}
		})
	}
}
