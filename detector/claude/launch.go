// Package claude decodes what Claude Code writes of a workflow run: its launch, script, journal, record and transcripts.
package claude

import (
	"cmp"

	"muster/internal/lenient"
	"muster/internal/session"
	"muster/internal/text"
)

// WorkflowInput is the input of Claude's Workflow tool.
type WorkflowInput struct {
	Script string `json:"script"`
	Resume string `json:"resumeFromRunId"`
}

// WorkflowResult is the result of Claude's Workflow tool.
type WorkflowResult struct {
	RunID  string `json:"runId"`
	TaskID string `json:"taskId"`
	Name   string `json:"workflowName"`
	Dir    string `json:"transcriptDir"`
	Script string `json:"scriptPath"`
}

// Launch returns nil unless the result carries a run's identifiers.
func (r WorkflowResult) Launch(in WorkflowInput) *session.Launch {
	if !text.SafeID(r.RunID) || !text.SafeID(r.TaskID) {
		return nil
	}
	meta := ParseMeta(in.Script)
	return &session.Launch{
		RunID: r.RunID, TaskID: r.TaskID, Name: cmp.Or(text.Line(r.Name), meta.Name), Phases: meta.Phases,
		Dir: lenient.Path(r.Dir), Script: lenient.Path(r.Script), Resumed: in.Resume != "",
	}
}
