package stage

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"muster/hookrecv"
	"muster/internal/board"
	"muster/internal/proc"
	"muster/internal/provider/all"
	"muster/internal/provider/claude"
)

// Agent is a real process that stands for an agent, and does nothing.
type Agent struct {
	*Stage
	board.Origin
	// Pane is empty outside tmux.
	Pane string
	// Thread and Dir go into each Event, and a test may change them.
	Thread, Dir string
}

// Program returns a shell under the given name, to be given a script with -c.
func (s *Stage) Program(name string) string {
	path := filepath.Join(s.Root, "programs", name)
	if _, err := os.Lstat(path); err != nil {
		s.Check(os.MkdirAll(filepath.Dir(path), 0o700))
		s.Check(os.Symlink("/bin/sh", path))
	}
	return path
}

// Agent starts an agent outside tmux. args only show in its command line.
func (s *Stage) Agent(provider board.Provider, args ...string) *Agent {
	cmd := exec.Command(s.Program(string(provider)), append([]string{"-c", "read line"}, args...)...)
	_, err := cmd.StdinPipe()
	s.Check(err)
	s.Check(cmd.Start())
	s.T.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	return s.Adopt(provider, cmd.Process.Pid, "")
}

// AgentInPane starts an agent under a shell, in a new window of a session. The pane outlives it.
func (s *Stage) AgentInPane(provider board.Provider, session string) *Agent {
	pane := s.Tmux("new-window", "-d", "-t", session+":", "-c", s.Repo, "-P", "-F", "#{pane_id}",
		s.Program(string(provider))+` -c 'echo pid $$ up; read line'; exec cat`)
	pid, err := strconv.Atoi(strings.Fields(s.Screen(pane, " up"))[1])
	s.Check(err)
	return s.Adopt(provider, pid, pane)
}

// Adopt makes an agent of a running process.
func (s *Stage) Adopt(provider board.Provider, pid int, pane string) *Agent {
	info, _ := proc.Lookup(pid)
	p, _ := all.Providers().Find(provider)
	origin := board.Origin{Provider: provider, Process: info.Process, Machine: proc.Machine(), Socket: s.Socket, Home: p.Home().Dir()}
	return &Agent{Stage: s, Origin: origin, Pane: pane, Thread: "thread-" + strconv.Itoa(pid), Dir: s.Repo}
}

// Recorder returns what the hook command records with.
func (s *Stage) Recorder() hookrecv.Recorder {
	return hookrecv.Recorder{Store: s.Store, Providers: all.Providers()}
}

// Kill ends the agent with no word.
func (a *Agent) Kill() {
	if proc.Alive(a.Process) {
		a.Check(syscall.Kill(a.Process.PID, syscall.SIGKILL))
	}
	a.Until("the agent dies", func() bool { return !proc.Alive(a.Process) })
}

// Hook records a raw payload as the agent's hook would.
func (a *Agent) Hook(payload string) {
	a.T.Helper()
	events, err := a.Recorder().Events(a.Origin, []byte(payload), time.Now().UTC())
	if a.Check(err); len(events) > 0 {
		a.Check(a.Recorder().Record(a.Origin, events, time.Minute))
	}
}

// Files is the directory of the agent's current thread. Its transcript lies beside it.
func (a *Agent) Files() string { return filepath.Join(a.Origin.Home, "projects", "shop", a.Thread) }

// Payload returns a hook's input in the form of Claude Code and Codex. fields are JSON members.
func (a *Agent) Payload(event string, fields ...string) string {
	dir, _ := json.Marshal(a.Dir)
	common := fmt.Sprintf(`"hook_event_name":%q,"session_id":%q,"cwd":%s,"transcript_path":%q`, event, a.Thread, dir, a.Files()+".jsonl")
	return "{" + strings.Join(append([]string{common}, fields...), ",") + "}"
}

// Event records a hook made by Payload.
func (a *Agent) Event(event string, fields ...string) {
	a.T.Helper()
	a.Hook(a.Payload(event, fields...))
}

// Says writes Claude's session file.
func (a *Agent) Says(status, waitingFor string) {
	a.Write(claude.SessionFilePath(a.Origin.Home, a.Process.PID), fmt.Sprintf(
		`{"pid":%d,"sessionId":%q,"cwd":%q,"startedAt":1,"procStart":"%d","status":%q,"waitingFor":%q,"statusUpdatedAt":%d}`,
		a.Process.PID, a.Thread, a.Dir, a.Process.Start, status, waitingFor, time.Now().UnixMilli()))
}

// Run is the files of a Claude workflow run.
type Run struct {
	*Agent
	ID, Task, Dir string
}

// RunOf names a run whose id is "wf_" and its name, and launches nothing.
func (a *Agent) RunOf(name, task string) Run {
	return Run{a, "wf_" + name, task, filepath.Join(a.Files(), "subagents", "workflows", "wf_"+name)}
}

// Launch records the launch of a run with the phases Plan and Build.
func (a *Agent) Launch(name, task string) Run {
	r := a.RunOf(name, task)
	a.Event("PostToolUse", `"tool_name":"Workflow"`,
		`"tool_input":{"script":"export const meta = {phases: [{title: 'Plan'}, {title: 'Build'}]}"}`,
		fmt.Sprintf(`"tool_response":{"runId":%q,"taskId":%q,"workflowName":%q,"transcriptDir":%q}`, r.ID, task, name, r.Dir))
	return r
}

// Journal is the path of the run's journal.
func (r Run) Journal() string { return filepath.Join(r.Dir, "journal.jsonl") }

// Start journals the start of agents in the phase Build. A label serves as key and agent id too.
func (r Run) Start(labels ...string) {
	r.lines(`{"type":"started","key":"k-%[1]s","agentId":"%[1]s","label":"%[1]s","phase":"Build"}`, labels)
}

// Finish journals the results of agents.
func (r Run) Finish(labels ...string) {
	r.lines(`{"type":"result","key":"k-%[1]s","agentId":"%[1]s","result":"ok"}`, labels)
}

func (r Run) lines(format string, labels []string) {
	var text strings.Builder
	for _, label := range labels {
		fmt.Fprintf(&text, format+"\n", label)
	}
	r.Append(r.Journal(), text.String())
}

// Transcript is the path of an agent's transcript.
func (r Run) Transcript(agent string) string { return filepath.Join(r.Dir, "agent-"+agent+".jsonl") }

// RecordPath is where the run's record goes, under the agent's current thread.
func (r Run) RecordPath() string { return filepath.Join(r.Files(), "workflows", r.ID+".json") }

// End writes the run's record. Each of agents holds the JSON members of one row.
func (r Run) End(status string, agents ...string) {
	rows := make([]string, len(agents))
	for i, members := range agents {
		rows[i] = `{"type":"workflow_agent",` + members + "}"
	}
	r.Write(r.RecordPath(), fmt.Sprintf(`{"runId":%q,"taskId":%q,"status":%q,"workflowProgress":[%s]}`, r.ID, r.Task, status, strings.Join(rows, ",")))
}
