package detector

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"muster/internal/board"
	"muster/internal/lenient"
)

// PiStatus is the status.json that pi-subagents keeps for a workflow, and for each of its children.
type PiStatus struct {
	State    string       `json:"state"`
	Error    string       `json:"error,omitempty"`
	Started  lenient.Time `json:"startedAt,omitzero"`
	Updated  lenient.Time `json:"lastUpdate,omitzero"`
	Steps    []PiStep     `json:"steps,omitempty"`
	Workflow struct {
		StopCause string `json:"stopCause"`
		// ReusedFrom is the run that this one resumes.
		ReusedFrom string `json:"reusedFrom"`
	} `json:"workflow,omitzero"`
}

// PiStep is a step of a workflow, or the one step of a child, which alone has the live fields.
type PiStep struct {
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

// ParsePiStatus reads a status file.
func ParsePiStatus(data []byte) (*PiStatus, error) {
	status, err := lenient.Decode[PiStatus](data)
	if err != nil {
		return nil, err
	}
	if status.State == "" {
		return nil, errors.New("the status names no state")
	}
	return &status, nil
}

// PiState reads the word for how a run, a step or a child stands. It never defaults to success.
func PiState(word string) board.State {
	switch word {
	case "running", "started", "detached":
		return board.Working
	case "queued", "pending":
		return board.Queued
	case "complete", "completed":
		return board.Done
	case "failed", "partial", "rejected":
		return board.Failed
	case "stopped", "paused":
		return board.Stopped
	}
	return board.Unknown
}

// Final reports whether the workflow has ended for good under this id.
func (s *PiStatus) Final() bool {
	state := PiState(s.State)
	return !state.Live() && state != board.Unknown && s.State != "paused"
}

// Outcome says how a workflow stands by its own word, which stays "running" if its owner is killed.
func (s *PiStatus) Outcome() (state board.State, note string) {
	state = PiState(s.State)
	switch {
	case state.Live():
		return board.Working, ""
	case state == board.Unknown:
		return state, board.Text(fmt.Sprintf("unfamiliar status %q", s.State))
	case s.Workflow.StopCause == "owner-exited":
		// Pi calls that a failure, once the session is reopened.
		return board.Stopped, ""
	case s.State == "paused":
		return state, "paused"
	case state == board.Failed:
		// The rest is a stack, with paths.
		first, _, _ := strings.Cut(s.Error, "\n")
		return state, board.Text(PiFailure(first))
	}
	return state, ""
}

// Agent describes a workflow's step, with what its child says of itself, if it has one.
func (s PiStep) Agent(child PiStep) *board.Agent {
	a := &board.Agent{
		ID: board.Text(s.Key), Label: cmp.Or(board.Text(s.Label), board.Text(s.Key)), Phase: board.Text(s.Phase),
		State: s.state(child), Attempt: 1, Thread: lenient.ID(s.Child), Model: PiModel(cmp.Or(child.Model, s.Model)),
		Tokens:  max(child.Tokens.Total, s.Tokens.Total, 0),
		Context: board.Context{Tokens: max(child.Tokens.Context, 0), Window: max(child.Window, 0)},
	}
	switch a.State {
	case board.Queued:
		return a
	case board.Working:
		a.Preview = board.Excerpt(strings.TrimSpace(cmp.Or(child.Tool, s.Tool) + " " + cmp.Or(child.ToolArgs, s.ToolArgs)))
	case board.Failed:
		a.Preview = board.Excerpt(PiFailure(cmp.Or(child.Error, s.Error)))
	}
	// A step's own times include its wait in the queue, and are those of the lookup if a resume reused it.
	a.StartedAt = cmp.Or(child.Started.Time, s.Started.Time)
	a.UpdatedAt = cmp.Or(child.endedAt(), s.endedAt())
	return a
}

func (s PiStep) state(child PiStep) board.State {
	own, childs := PiState(s.Status), PiState(child.Status)
	switch {
	case !own.Live():
		return own
	case !childs.Live() && childs != board.Unknown:
		// A child outlives the workflow's owner, which then takes no note of its end.
		return childs
	case s.Child == "" && s.Transcript == "" && s.Model == "":
		// A step that waits for a place says that it runs.
		return board.Queued
	}
	return board.Working
}

func (s PiStep) endedAt() time.Time {
	const longest = 365 * 24 * time.Hour
	if s.Ended.IsZero() && !s.Started.IsZero() && s.Millis > 0 && s.Millis < longest.Milliseconds() {
		return s.Started.Add(time.Duration(s.Millis) * time.Millisecond)
	}
	return s.Ended.Time
}

// PiModel leaves off the provider, which only a child's model is named with.
func PiModel(name string) string {
	if _, model, found := strings.Cut(name, "/"); found {
		name = model
	}
	return board.Text(name)
}

// PiFailure makes an error readable. An API's comes as its status and its JSON body, of which the message is kept.
func PiFailure(text string) string {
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
