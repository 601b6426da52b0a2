package pi

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	format "muster/detector/pi"
	"muster/internal/lenient"
	"muster/internal/session"
	"muster/internal/text"
)

// subagentReport is what pi-subagents says of one child, in a tool's result, a bus event or a status file.
type subagentReport struct {
	Index       int    `json:"index"`
	Agent       string `json:"agent"`
	Model       string `json:"model"`
	Transcript  string `json:"sessionFile"`
	Usage       spent  `json:"usage"`
	ExitCode    *int   `json:"exitCode"`
	Error       string `json:"error"`
	Output      string `json:"finalOutput"`
	Interrupted bool   `json:"interrupted"`
	Stopped     bool   `json:"stopped"`
	// Detached means that the child goes on after its tool call has returned.
	Detached bool             `json:"detached"`
	Progress subagentProgress `json:"progress"`
}

type subagentProgress struct {
	Tool    string  `json:"currentTool"`
	Args    string  `json:"currentToolArgs"`
	Context float64 `json:"window"`
}

func (p subagentProgress) preview() string {
	return text.Excerpt(strings.TrimSpace(p.Tool + " " + p.Args))
}

// subagentEvents tells of the children that run outside any workflow.
func (p payload) subagentEvents() []session.Event {
	switch {
	case p.Bus != "":
		return p.backgroundSubagent()
	case p.Tool == "subagent" && (p.Type == "tool_execution_update" || p.Type == "tool_execution_end"):
		return p.foregroundSubagents()
	}
	return nil
}

func (p payload) foregroundSubagents() []session.Event {
	type result struct {
		Details struct {
			Mode    string           `json:"mode"`
			RunID   string           `json:"runId"`
			Results []subagentReport `json:"results"`
		} `json:"details"`
	}
	told, ended := toolResult[result](p)
	details := told.Details
	if details.Mode == "workflow" || details.Mode == "management" || lenient.ID(details.RunID) == "" {
		return nil
	}
	var events []session.Event
	for _, report := range session.Newest(details.Results, session.MaxSubagents) {
		id := foregroundID(details.RunID, report.Index)
		began := report.describe(session.Event{Kind: session.Started, Agent: id, Title: text.Line(cmp.Or(report.Agent, "subagent"))})
		began.AgentTranscript = cmp.Or(began.AgentTranscript, childTranscript(p.runRoot(details.RunID), report.Index))
		if !report.Detached {
			began.Private = session.Pack(news{Call: call{ID: text.Line(p.CallID)}})
		}
		next := session.Event{Kind: session.Progressed, Agent: id, Text: report.Progress.preview()}
		if ended && !report.Detached {
			next.Kind = session.Finished
			next.State = report.ending(p.IsError)
			next.Text = cmp.Or(text.Excerpt(report.Error), text.Prose(report.Output))
		}
		events = append(events, began, next)
	}
	return events
}

func foregroundID(runID string, index int) string { return fmt.Sprintf("%s-%d", runID, index) }

// runRoot is where pi-subagents keeps the transcripts of one of the lead's calls.
func (p payload) runRoot(runID string) string {
	return filepath.Join(strings.TrimSuffix(p.Ctx.Transcript, ".jsonl"), runID)
}

func childTranscript(root string, index int) string {
	return lenient.Path(filepath.Join(root, fmt.Sprintf("run-%d", index), "session.jsonl"))
}

func (r subagentReport) describe(e session.Event) session.Event {
	e.Model = format.Model(r.Model)
	e.AgentTranscript = lenient.Path(r.Transcript)
	e.Usage = r.Usage.usage()
	e.Tokens = e.Usage.Tokens
	e.Context.Tokens = count(r.Progress.Context)
	return e
}

func (r subagentReport) ending(callFailed bool) session.State {
	switch {
	case r.Interrupted || r.Stopped:
		return session.Stopped
	case r.Error != "", r.ExitCode == nil && callFailed, r.ExitCode != nil && *r.ExitCode != 0:
		return session.Failed
	}
	return session.Done
}

func (p payload) backgroundSubagent() []session.Event {
	type announcement struct {
		ID       string           `json:"id"`
		RunID    string           `json:"runId"`
		Index    int              `json:"taskIndex"`
		Mode     string           `json:"mode"`
		Workflow string           `json:"parentWorkflowRunId"`
		Agent    string           `json:"agent"`
		RunDir   string           `json:"asyncDir"`
		Root     string           `json:"sessionRoot"`
		State    string           `json:"state"`
		Summary  string           `json:"summary"`
		Results  []subagentReport `json:"results"`
	}
	a, _ := lenient.Decode[announcement](p.raw)
	e := session.Event{Agent: lenient.ID(cmp.Or(a.ID, a.RunID))}
	if p.Bus == "subagent:foreground-complete" {
		e.Agent = lenient.ID(foregroundID(a.RunID, a.Index))
	}
	if e.Agent == "" || a.Mode == "workflow" || a.Workflow != "" {
		return nil
	}
	switch p.Bus {
	case "subagent:async-started":
		e.Kind = session.Started
		e.Title = text.Line(cmp.Or(a.Agent, "subagent"))
		e.AgentTranscript = childTranscript(a.Root, 0)
		e.Private = session.Pack(news{RunDir: lenient.Path(a.RunDir)})
	case "subagent:process-terminal":
		if a.State != "observed" {
			return nil
		}
		e.Kind = runnerExited
	case "subagent:async-complete", "subagent:foreground-complete":
		e.Kind = session.Finished
		e.State = cmp.Or(subagentEnd(a.State), session.Stopped)
		e.Text = text.Prose(strings.TrimPrefix(a.Summary, a.Agent+":\n"))
		if len(a.Results) > 0 {
			e = a.Results[0].describe(e)
			e.Text = cmp.Or(text.Excerpt(a.Results[0].Error), e.Text)
		}
	default:
		return nil
	}
	return []session.Event{e}
}

// subagentEnd reads the state of a background child. It is empty for one that has not ended.
func subagentEnd(state string) session.State {
	if end := format.State(state); !end.Live() && end != session.Unknown {
		return end
	}
	return ""
}
