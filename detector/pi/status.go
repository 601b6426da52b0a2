package pi

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"muster/internal/board"
	"muster/internal/lenient"
	"muster/internal/session"
	"muster/internal/text"
)

// Status is the status.json that pi-subagents keeps for a workflow, and for each of its children.
type Status struct {
	State    string       `json:"state"`
	Error    string       `json:"error,omitempty"`
	Started  lenient.Time `json:"startedAt,omitzero"`
	Updated  lenient.Time `json:"lastUpdate,omitzero"`
	Steps    []Step       `json:"steps,omitempty"`
	Workflow struct {
		StopCause string `json:"stopCause"`
		// ReusedFrom is the run that this one resumes.
		ReusedFrom string `json:"reusedFrom"`
	} `json:"workflow,omitzero"`
}

// Step is a step of a workflow, or the one step of a child, which alone has the live fields.
type Step struct {
	Key        string       `json:"workflowKey"`
	Label      string       `json:"label,omitempty"`
	Phase      string       `json:"phase,omitempty"`
	Status     string       `json:"status"`
	Error      string       `json:"error,omitempty"`
	Child      string       `json:"runId,omitempty"`
	Transcript string       `json:"sessionFile,omitempty"`
	Started    lenient.Time `json:"startedAt,omitzero"`
	Ended      lenient.Time `json:"endedAt,omitzero"`
	Millis     int64        `json:"durationMs,omitempty"`

	Model  string `json:"model,omitempty"`
	Window int    `json:"contextLimit,omitempty"`
	Tokens struct {
		// Total leaves out what came from the cache.
		Total   int `json:"total"`
		Context int `json:"window"`
	} `json:"tokens,omitzero"`
	Tool     string `json:"currentTool,omitempty"`
	ToolArgs string `json:"currentToolArgs,omitempty"`
}

// ParseStatus reads a status file.
func ParseStatus(data []byte) (*Status, error) {
	status, err := lenient.Decode[Status](data)
	if err != nil {
		return nil, err
	}
	if status.State == "" {
		return nil, errors.New("the status names no state")
	}
	return &status, nil
}

// State reads the word for how a run, a step or a child stands. It never defaults to success.
func State(word string) session.State {
	switch word {
	case "running", "started", "detached":
		return session.Working
	case "queued", "pending":
		return session.Queued
	case "complete", "completed":
		return session.Done
	case "failed", "partial", "rejected":
		return session.Failed
	case "stopped", "paused":
		return session.Stopped
	}
	return session.Unknown
}

// Final reports whether the workflow has ended for good under this id.
func (s *Status) Final() bool {
	state := State(s.State)
	return !state.Live() && state != session.Unknown && s.State != "paused"
}

// Outcome says how a workflow stands by its own word, which stays "running" if its owner is killed.
func (s *Status) Outcome() (state session.State, note string) {
	state = State(s.State)
	switch {
	case state.Live():
		return session.Working, ""
	case state == session.Unknown:
		return state, text.Line(fmt.Sprintf("unfamiliar status %q", s.State))
	case s.Workflow.StopCause == "owner-exited":
		// Pi calls that a failure, once the session is reopened.
		return session.Stopped, ""
	case s.State == "paused":
		return state, "paused"
	case state == session.Failed:
		// The rest is a stack, with paths.
		first, _, _ := strings.Cut(s.Error, "\n")
		return state, text.Line(Failure(first))
	}
	return state, ""
}

// Agent describes a workflow's step, with what its child says of itself, if it has one.
func (s Step) Agent(child Step) *board.Agent {
	a := &board.Agent{
		ID: text.Line(s.Key), Label: cmp.Or(text.Line(s.Label), text.Line(s.Key)), Phase: text.Line(s.Phase),
		State: s.state(child), Attempt: 1, Thread: lenient.ID(s.Child), Model: Model(cmp.Or(child.Model, s.Model)),
		Tokens:  max(child.Tokens.Total, s.Tokens.Total, 0),
		Context: session.Context{Tokens: max(child.Tokens.Context, 0), Window: max(child.Window, 0)},
	}
	switch a.State {
	case session.Queued:
		return a
	case session.Working:
		a.Preview = text.Excerpt(strings.TrimSpace(cmp.Or(child.Tool, s.Tool) + " " + cmp.Or(child.ToolArgs, s.ToolArgs)))
	case session.Failed:
		a.Preview = text.Excerpt(Failure(cmp.Or(child.Error, s.Error)))
	}
	// A step's own times include its wait in the queue, and are those of the lookup if a resume reused it.
	a.StartedAt = cmp.Or(child.Started.Time, s.Started.Time)
	a.UpdatedAt = cmp.Or(child.endedAt(), s.endedAt())
	return a
}

func (s Step) state(child Step) session.State {
	own, childs := State(s.Status), State(child.Status)
	switch {
	case !own.Live():
		return own
	case !childs.Live() && childs != session.Unknown:
		// A child outlives the workflow's owner, which then takes no note of its end.
		return childs
	case s.Child == "" && s.Transcript == "" && s.Model == "":
		// A step that waits for a place says that it runs.
		return session.Queued
	}
	return session.Working
}

func (s Step) endedAt() time.Time {
	const longest = 365 * 24 * time.Hour
	if s.Ended.IsZero() && !s.Started.IsZero() && s.Millis > 0 && s.Millis < longest.Milliseconds() {
		return s.Started.Add(time.Duration(s.Millis) * time.Millisecond)
	}
	return s.Ended.Time
}

// Model leaves off the provider, which only a child's model is named with.
func Model(name string) string {
	if _, model, found := strings.Cut(name, "/"); found {
		name = model
	}
	return text.Line(name)
}

// Failure makes an error readable. An API's comes as its status and its JSON body, of which the message is kept.
func Failure(text string) string {
	type body struct {
		Message string `json:"message"`
		Error   struct {
			Message string `json:"message"`
		} `json:"error"`
	}
	status, rest, _ := strings.Cut(text, "{")
	stated, _ := lenient.Decode[body]([]byte("{" + rest))
	if message := cmp.Or(stated.Error.Message, stated.Message); message != "" {
		return status + message
	}
	return text
}
