package pi

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	format "muster/detector/pi"
	"muster/internal/lenient"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/text"
)

// ran is news of a workflow. It says nothing of the lead's turn.
const ran session.Kind = "ran"

// maxForegroundRuns bounds how many runs a record holds the steps of.
const maxForegroundRuns = 8

// runNews is what an event of the kind ran holds.
type runNews struct {
	// Name is what a tool call calls the run that it is about to begin.
	Name string `json:"name,omitempty"`
	ID   string `json:"id,omitempty"`
	// Begins means that the event is evidence of a run. Other news counts only for one that is known.
	Begins bool `json:"begins,omitempty"`
	// Dir is the folder of a run in the background, and Children holds the folders of a foreground run's children.
	Dir      string        `json:"dir,omitempty"`
	Children string        `json:"children,omitempty"`
	Steps    []format.Step `json:"steps,omitempty"`
	// End is Pi's word for how the run ended.
	End       string `json:"end,omitempty"`
	Error     string `json:"error,omitempty"`
	StopCause string `json:"stop_cause,omitempty"`
}

// runEvents tells of workflows.
func (p payload) runEvents() []session.Event {
	var n runNews
	switch {
	case p.Bus != "":
		n = p.runNewsOnBus()
	case p.Tool != "subagent":
	case p.Type == "tool_execution_start":
		n.Name = p.runName()
	default:
		n = p.runNewsInResult()
	}
	if n.ID == "" && n.Name == "" {
		return nil
	}
	return []session.Event{{Kind: ran, Private: session.Pack(n)}}
}

// runName returns the name of the saved workflow or the script's file that a call asks for.
func (p payload) runName() string {
	type arguments struct {
		Workflow string `json:"workflow"`
	}
	args, _ := lenient.Decode[arguments](p.Args)
	if args.Workflow == "" {
		return ""
	}
	return text.Line(strings.TrimSuffix(filepath.Base(args.Workflow), ".js"))
}

func (p payload) runNewsOnBus() runNews {
	type announcement struct {
		format.Status
		ID     string `json:"id"`
		Mode   string `json:"mode"`
		Dir    string `json:"asyncDir"`
		Root   string `json:"sessionRoot"`
		Parent string `json:"parentWorkflowRunId"`
		Key    string `json:"workflowKey"`
	}
	a, _ := lenient.Decode[announcement](p.raw)
	dir := lenient.Path(a.Dir)
	started := p.Bus == "subagent:async-started" && dir != ""
	switch {
	case started && a.Mode == "workflow":
		return runNews{ID: lenient.ID(a.ID), Begins: true, Dir: dir}
	case started && a.Parent != "":
		step := format.Step{Key: a.Key, Status: "started", Child: a.ID, Transcript: childTranscript(a.Root, 0)}
		return runNews{ID: format.CallRunID(a.Parent), Children: filepath.Dir(dir), Steps: []format.Step{step}}
	case p.Bus == "subagent:async-complete" && a.Mode == "workflow":
		return runNews{ID: lenient.ID(a.ID), End: text.Line(a.State), StopCause: text.Line(a.Workflow.StopCause)}
	}
	return runNews{}
}

func (p payload) runNewsInResult() runNews {
	type result struct {
		Content content        `json:"content"`
		Details format.Details `json:"details"`
	}
	told, ended := toolResult[result](p)
	details := told.Details
	isRun := details.Mode == "workflow" && details.RunID != ""
	if dir := lenient.Path(details.Dir); isRun && dir != "" {
		return runNews{ID: lenient.ID(details.RunID), Begins: true, Dir: dir}
	}
	n := runNews{ID: format.CallRunID(p.CallID), Steps: details.Steps()}
	// A call that only asks about a run names that run, and not itself.
	n.Begins = isRun && details.RunID == p.CallID
	switch {
	case !ended && !n.Begins:
		return runNews{}
	case !ended:
	case details.Mode == "", details.Inventory.State == "stopped", details.Inventory.State == "paused":
		// Esc leaves an error without details.
		n.End = "stopped"
	case p.IsError, details.Inventory.State == "failed":
		n.End = "failed"
		first, _, _ := strings.Cut(told.Content.text(), "\n")
		n.Error = text.Line(format.Failure(first))
	default:
		n.End = "complete"
	}
	return n
}

func (m *memory) foldRun(r *session.Record, e session.Event) {
	n := session.Unpack[runNews](e.Private)
	if n.ID == "" {
		m.RunName = n.Name
		return
	}
	find := func() int {
		return slices.IndexFunc(r.Launches, func(l session.Launch) bool { return l.RunID == n.ID })
	}
	// Some models use a call's id again.
	if i := find(); n.Begins && (i < 0 || n.Dir == "" && n.End == "" && r.Launches[i].Over) {
		m.launch(r, n, e.At)
	}
	if i := find(); i >= 0 && !r.Launches[i].Over {
		n.addTo(&r.Launches[i], e.At)
	}
}

// launch names a run after the prompt that led to it, unless its call has a name for it. Pi gives it none.
func (m *memory) launch(r *session.Record, n runNews, at time.Time) {
	l := session.Launch{RunID: n.ID, TaskID: n.ID, Dir: n.Dir, Name: cmp.Or(m.RunName, m.Gist), At: at}
	if n.Dir == "" {
		l.TaskID = strconv.FormatInt(at.UnixNano(), 36)
	}
	l.Report = session.Pack(format.Report{Status: format.Status{State: "running"}})
	m.RunName = ""
	r.Apply(session.Event{Kind: session.Noted, At: at, Launch: &l})

	inForeground := 0
	for i, l := range slices.Backward(r.Launches) {
		if l.Dir == "" {
			inForeground++
		}
		if l.Dir == "" && l.Over && inForeground > maxForegroundRuns {
			r.Launches = slices.Delete(r.Launches, i, i+1)
		}
	}
}

func (n runNews) addTo(l *session.Launch, at time.Time) {
	report := session.Unpack[format.Report](l.Report)
	if l.Dir == "" {
		report.Add(n.Steps, at)
		report.Children = cmp.Or(n.Children, report.Children)
	}
	if n.End != "" {
		l.Over = true
		report.State, report.Error, report.Workflow.StopCause = n.End, n.Error, n.StopCause
		report.Updated.Time = at
	}
	l.Report = session.Pack(report)
}

// stopForegroundRuns is for the end of a turn, which no such run outlasts.
func stopForegroundRuns(r *session.Record, at time.Time) {
	for i := range r.Launches {
		if l := &r.Launches[i]; l.Dir == "" && !l.Over {
			runNews{End: "stopped"}.addTo(l, at)
		}
	}
}

// RunAgent implements provider.Runs. A step's result is its last words, and it has one attempt.
func (Provider) RunAgent(provider.Conversation) provider.RunAgent { return provider.RunAgent{} }
