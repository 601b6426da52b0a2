package stage

import (
	"fmt"
	"strings"

	"muster/internal/actor"
)

// Run is a Claude workflow run.
type Run struct {
	*Agent
	actor.RunFiles
}

// RunOf names a run whose id is "wf_" and its name, and launches nothing.
func (a *Agent) RunOf(name, task string) Run {
	return Run{a, a.RunFiles("wf_"+name, task)}
}

// Launch records the launch of a run with the phases Plan and Build.
func (a *Agent) Launch(name, task string) Run {
	r := a.RunOf(name, task)
	a.Event("PostToolUse", r.LaunchFields(name, "Plan", "Build"))
	return r
}

// Start journals the start of agents in the phase Build. A label serves as agent id too, and after "k-" as key.
func (r Run) Start(labels ...string) { r.journal(labels, actor.Attempt.Started) }

// Finish journals the results of agents.
func (r Run) Finish(labels ...string) {
	r.journal(labels, func(a actor.Attempt) string { return a.Finished("ok") })
}

func (r Run) journal(labels []string, line func(actor.Attempt) string) {
	var text strings.Builder
	for _, label := range labels {
		text.WriteString(line(actor.Attempt{Key: "k-" + label, ID: label, Label: label, Phase: "Build"}))
	}
	r.Append(r.Journal(), text.String())
}

// RecordPath is where the run's record goes, under the agent's current thread.
func (r Run) RecordPath() string { return r.RunRecord(r.ID) }

// End writes the run's record. Each of agents holds the JSON members of one row.
func (r Run) End(status string, agents ...string) {
	rows := make([]string, len(agents))
	for i, members := range agents {
		rows[i] = `{"type":"workflow_agent",` + members + "}"
	}
	const record = `{"runId":%q,"taskId":%q,"status":%q,"workflowProgress":[%s]}`
	r.Write(r.RecordPath(), fmt.Sprintf(record, r.ID, r.Task, status, strings.Join(rows, ",")))
}
