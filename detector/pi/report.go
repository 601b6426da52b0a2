// Package pi decodes what the add-on pi-subagents writes of a run: its reports and its status file.
package pi

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"
	"time"

	"muster/internal/lenient"
	"muster/internal/text"
)

// MaxPiReportedSteps keeps the record of a session small, since every hook rewrites it.
const MaxPiReportedSteps = 500

// Report is what events have told of a workflow. For a foreground one, which has no files, it stands in for the status.
type Report struct {
	Status
	// Children is the folder that holds its children's folders.
	Children string `json:"children,omitempty"`
	// Overflow means that steps were left out.
	Overflow bool `json:"overflow,omitempty"`
}

// Details are the details of a result of the subagent tool, partial or final.
type Details struct {
	Mode     string `json:"mode"`
	RunID    string `json:"runId"`
	Dir      string `json:"asyncDir"`
	Workflow struct {
		Trace []struct {
			Operation string `json:"operation"`
			Key       string `json:"key"`
			State     string `json:"state"`
			Label     string `json:"label"`
			Phase     string `json:"phase"`
			Child     string `json:"runId"`
			Error     string `json:"error"`
		} `json:"trace"`
	} `json:"workflow"`
	Inventory struct {
		State    string `json:"workflowState"`
		Children []struct {
			Key   string `json:"childId"`
			Child string `json:"runId"`
			Model string `json:"model"`
		} `json:"children"`
	} `json:"workflowChildren"`
	Results []Step `json:"results"`
}

// Steps returns what the details say of the steps, oldest news first.
func (d Details) Steps() []Step {
	var steps []Step
	for _, e := range d.Workflow.Trace {
		// Other entries are look-ups, messages and commands, or a script that asks again for a step it has begun.
		if cmp.Or(e.Operation, "run") == "run" && e.State != "reused" {
			steps = append(steps, Step{Key: e.Key, Label: e.Label, Phase: e.Phase, Status: e.State, Child: e.Child, Error: e.Error})
		}
	}
	for _, c := range d.Inventory.Children {
		steps = append(steps, Step{Key: c.Key, Child: c.Child, Model: c.Model})
	}
	for _, r := range d.Results {
		steps = append(steps, Step{Key: r.Key, Transcript: r.Transcript})
	}
	return steps
}

// Add takes in news of steps. The newest for each key wins.
func (r *Report) Add(news []Step, at time.Time) {
	for _, n := range news {
		key := text.Line(n.Key)
		i := slices.IndexFunc(r.Steps, func(s Step) bool { return s.Key == key })
		switch {
		case i >= 0:
			r.Steps[i].update(n, at)
		case key == "" || n.Status == "":
		case len(r.Steps) == MaxPiReportedSteps:
			r.Overflow = true
		default:
			r.Steps = append(r.Steps, Step{Key: key, Started: lenient.Time{Time: at}})
			r.Steps[len(r.Steps)-1].update(n, at)
		}
	}
	r.Updated.Time = at
}

func (s *Step) update(n Step, at time.Time) {
	s.Label = cmp.Or(text.Line(n.Label), s.Label)
	s.Phase = cmp.Or(text.Line(n.Phase), s.Phase)
	s.Model = cmp.Or(text.Line(n.Model), s.Model)
	s.Child = cmp.Or(lenient.ID(n.Child), s.Child)
	s.Transcript = cmp.Or(lenient.Path(n.Transcript), s.Transcript)
	s.Error = cmp.Or(text.Excerpt(Failure(n.Error)), s.Error)
	// Each trace begins again with every step's start.
	if n.Status == "" || State(n.Status).Live() && !s.Ended.IsZero() {
		return
	}
	s.Status = text.Line(n.Status)
	if !State(s.Status).Live() && s.Ended.IsZero() {
		s.Ended.Time = at
	}
}

// CallRunID returns the id of the foreground workflow that runs in a tool call. Some models' call ids are long, or have punctuation.
func CallRunID(call string) string {
	if call == "" || text.SafeID(call) {
		return call
	}
	return fmt.Sprintf("call-%08x", crc32.ChecksumIEEE([]byte(call)))
}
