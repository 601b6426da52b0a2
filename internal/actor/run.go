package actor

import (
	"path/filepath"
	"strings"
)

// RunFiles says where the files of a Claude workflow run lie.
type RunFiles struct {
	ID, Task, Dir string
}

// RunFiles places a run under the lead's current thread.
func (l Lead) RunFiles(id, task string) RunFiles {
	return RunFiles{ID: id, Task: task, Dir: filepath.Join(l.Files(), "subagents", "workflows", id)}
}

// RunRecord is where a run's record goes: under the thread that is current when it ends.
func (l Lead) RunRecord(id string) string { return filepath.Join(l.Files(), "workflows", id+".json") }

// Journal is the path of the run's journal.
func (r RunFiles) Journal() string { return filepath.Join(r.Dir, "journal.jsonl") }

// Transcript is the path of an agent's transcript.
func (r RunFiles) Transcript(agent string) string {
	return filepath.Join(r.Dir, "agent-"+agent+".jsonl")
}

// LaunchFields returns the members of the PostToolUse hook that reports the run's launch.
func (r RunFiles) LaunchFields(name string, phases ...string) string {
	script := "export const meta = {phases: [{title: '" + strings.Join(phases, "'}, {title: '") + "'}]}"
	response := JSON(`{"runId":%s,"taskId":%s,"workflowName":%s,"transcriptDir":%s}`, r.ID, r.Task, name, r.Dir)
	return JSON(`"tool_name":"Workflow","tool_input":{"script":%s},"tool_response":`, script) + response
}

// Attempt is one attempt of a run's agent. Its methods return lines of the journal.
type Attempt struct {
	// Key is shared by the attempts of one call, and ID is this attempt's own.
	Key, ID      string
	Label, Phase string
}

// Started is the attempt's first line.
func (a Attempt) Started() string {
	return JSON(`{"type":"started","key":%s,"agentId":%s,"label":%s,"phase":%s}`+"\n", a.Key, a.ID, a.Label, a.Phase)
}

// Finished is the last line of an attempt that has a result.
func (a Attempt) Finished(result string) string {
	return JSON(`{"type":"result","key":%s,"agentId":%s,"result":%s}`+"\n", a.Key, a.ID, result)
}

// Failed is the last line of an attempt that has none.
func (a Attempt) Failed() string {
	return JSON(`{"type":"failed","key":%s,"agentId":%s}`+"\n", a.Key, a.ID)
}
