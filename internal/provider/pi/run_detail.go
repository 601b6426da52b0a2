package pi

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"slices"

	format "muster/detector/pi"
	"muster/internal/disk"
	"muster/internal/lenient"
	"muster/internal/provider"
	"muster/internal/session"
)

// scriptOutput is what a workflow's script returned and logged.
type scriptOutput struct {
	Value   json.RawMessage `json:"value"`
	Console []struct {
		Text string `json:"text"`
	} `json:"console"`
}

func (o scriptOutput) ending(failure string) provider.RunEnding {
	ending := provider.RunEnding{Result: o.Value, Error: failure, Errors: map[string]string{}}
	for _, line := range o.Console {
		ending.Logs = append(ending.Logs, line.Text)
	}
	return ending
}

// launchOf returns a session's latest launch of a run, and its steps.
func launchOf(r *session.Record, runID string) (session.Launch, []format.Step) {
	for _, l := range slices.Backward(r.Launches) {
		status := new(session.Unpack[format.Report](l.Report).Status)
		if l.Dir != "" {
			onDisk, _ := readStatus(l.Dir)
			status = cmp.Or(onDisk, status)
		}
		if firstLaunch(l, status) == runID {
			return l, status.Steps
		}
	}
	return session.Launch{}, nil
}

// runTranscript returns the path of the transcript of a run's agent, or "".
func runTranscript(c provider.Conversation) string {
	l, steps := launchOf(c.Record, c.Run)
	i := slices.IndexFunc(steps, func(step format.Step) bool { return cmp.Or(step.Child, step.Key) == c.Agent })
	if i < 0 {
		return ""
	}
	child := stepChild{dir: stepDir(l, session.Unpack[format.Report](l.Report), steps[i])}
	child.readStatus()
	return child.transcript(steps[i])
}

// RunEnding implements provider.Runs. It reads the whole of what a run left at its end.
func (Provider) RunEnding(r *session.Record, runID string) (provider.RunEnding, error) {
	l, steps := launchOf(r, runID)
	var ending provider.RunEnding
	var found bool
	if l.Dir != "" {
		ending, found = endingInStatus(l.Dir)
	} else if l.Over {
		ending, found = endingInTranscripts(r.Transcripts, runID)
	}
	if !found {
		return ending, errors.New("the run left no readable ending, so its logs and result are unknown")
	}
	for _, step := range steps {
		if format.State(step.Status) == session.Failed {
			ending.Errors[cmp.Or(step.Child, step.Key)] = format.Failure(step.Error)
		}
	}
	return ending, nil
}

func endingInStatus(dir string) (ending provider.RunEnding, found bool) {
	type wholeStatus struct {
		State    string       `json:"state"`
		Error    string       `json:"error"`
		Workflow scriptOutput `json:"workflow"`
	}
	data, _ := disk.ReadFile(statusPath(dir), maxStatus)
	status, err := lenient.Decode[wholeStatus](data)
	if format.State(status.State) != session.Failed {
		status.Error = ""
	}
	return status.Workflow.ending(status.Error), err == nil
}

// endingInTranscripts finds the result of the tool call that a foreground workflow ran in.
func endingInTranscripts(paths []string, runID string) (ending provider.RunEnding, found bool) {
	type resultRow struct {
		Message struct {
			Call    string `json:"toolCallId"`
			IsError bool   `json:"isError"`
			Content []struct {
				Text string `json:"text"`
			} `json:"content"`
			Details struct {
				Workflow scriptOutput `json:"workflow"`
			} `json:"details"`
		} `json:"message"`
	}
	look := func(line []byte) bool {
		if !bytes.Contains(line, []byte(`"subagent"`)) {
			return true
		}
		row, _ := lenient.Decode[resultRow](line)
		result := row.Message
		if format.CallRunID(result.Call) != runID {
			return true
		}
		ending, found = result.Details.Workflow.ending(""), true
		if result.IsError && len(result.Content) > 0 {
			ending.Error = result.Content[0].Text
		}
		return false
	}
	for _, path := range slices.Backward(paths) {
		if !found {
			_, _ = disk.LastLines(path, maxSearched, look) // The caller reports a result that is not found.
		}
	}
	return ending, found
}
