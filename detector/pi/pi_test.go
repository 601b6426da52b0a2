package pi_test

import (
	"fmt"
	"testing"
	"time"

	format "muster/detector/pi"
	"muster/internal/lenient"
	"muster/internal/session"
	"muster/test/stage"
)

func TestPiOutcome(t *testing.T) {
	for status, want := range map[string]string{
		`{"state":"running"}`:  "working ",
		`{"state":"complete"}`: "done ",
		`{"state":"paused"}`:   "stopped paused",
		`{"state":"novel"}`:    `unknown unfamiliar status "novel"`,
		`{"state":"failed","error":"Error: boom\n  at /secret/path"}`:                        "failed Error: boom",
		`{"state":"failed","workflow":{"stopCause":"owner-exited"}}`:                         "stopped ",
		`{"state":"stopped","error":"Stopped.","workflow":{"stopCause":"runtime-replaced"}}`: "stopped ",
	} {
		parsed, err := format.ParseStatus([]byte(status))
		if err != nil {
			t.Fatal(err)
		}
		if state, note := parsed.Outcome(); string(state)+" "+note != want {
			t.Errorf("%s: %s %q, want %s", status, state, note, want)
		}
	}
}

func TestPiStepState(t *testing.T) {
	for _, test := range []struct {
		status, childID, childStatus string
		want                         session.State
	}{
		{"running", "", "", session.Queued},
		{"running", "c", "", session.Working},
		{"running", "c", "pending", session.Working},
		{"running", "c", "complete", session.Done},
		{"running", "c", "failed", session.Failed},
		{"failed", "c", "complete", session.Failed},
		{"stopped", "c", "running", session.Stopped},
		{"novel", "c", "", session.Unknown},
	} {
		step := format.Step{Key: "a", Status: test.status, Child: test.childID}
		if got := step.Agent(format.Step{Status: test.childStatus}).State; got != test.want {
			t.Errorf("%+v: %s", test, got)
		}
	}
}

func TestPiTraceCountsOnlySteps(t *testing.T) {
	details, _ := lenient.Decode[format.Details]([]byte(`{"workflow":{"trace":[
		{"operation":"run","key":"a","state":"started"}, {"operation":"run","key":"a","state":"completed"},
		{"operation":"run","key":"a","state":"reused"}, {"operation":"run","key":"b","state":"started"},
		{"operation":"status","key":"b","state":"completed"}, {"operation":"host","key":"lint","state":"started"}]}}`))
	var report format.Report
	first := time.Now()
	report.Add(details.Steps(), first)
	report.Add(details.Steps(), first.Add(time.Minute))
	if s := report.Steps; len(s) != 2 || s[0].Status != "completed" || !s[0].Ended.Equal(first) || s[1].Status != "started" {
		t.Errorf("%+v", s)
	}
}

func TestPiReportIsBounded(t *testing.T) {
	var report format.Report
	for i := range format.MaxPiReportedSteps + 1 {
		report.Add([]format.Step{{Key: fmt.Sprint(i), Status: "started"}}, time.Now())
	}
	if len(report.Steps) != format.MaxPiReportedSteps || !report.Overflow {
		t.Errorf("%d steps, overflow %t", len(report.Steps), report.Overflow)
	}
}

func FuzzPiRun(f *testing.F) {
	for _, text := range append(stage.Hostile(), "plain") {
		f.Add(fmt.Sprintf(`{"state":"failed","error":%[1]q,"steps":[{"workflowKey":%[1]q,"label":%[1]q,"status":"failed","error":%[1]q}],`+
			`"workflow":{"trace":[{"key":"a","state":"started","phase":%[1]q}]}}`, text))
	}
	f.Add(`{"state":"running","steps":[{"workflowKey":"\u001b[2J","phase":"a\u202eb","runId":"../x",` +
		`"status":"running","currentTool":"\u0007"}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		var report format.Report
		details, _ := lenient.Decode[format.Details]([]byte(text))
		report.Add(details.Steps(), time.Now())
		if status, err := format.ParseStatus([]byte(text)); err == nil {
			_, note := status.Outcome()
			stage.Harmless(t, note)
			report.Steps = append(report.Steps, status.Steps...)
		}
		for _, step := range report.Steps {
			a := step.Agent(step)
			stage.Harmless(t, a.ID, a.Label, a.Phase, a.Model, a.Preview, a.Thread)
		}
	})
}
