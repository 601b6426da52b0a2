package detail

import (
	"fmt"
	"slices"
	"strings"

	"muster/internal/board"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/text"
)

// maxLogs is how many of a run's last log lines are shown.
const maxLogs = 1000

// runEnding returns what a group left when it ended. It is empty for one that goes on, or that is no run.
func (r Reader) runEnding(s board.Subject) (provider.RunEnding, error) {
	keeper := r.Providers.Get(session.Provider(s.Group.Source)).Runs
	if keeper == nil || s.Group.State.Live() || s.Group.Note == board.NoteSuspended || s.Session.Record == nil {
		return provider.RunEnding{}, nil
	}
	return keeper.RunEnding(s.Session.Record, s.Group.RunID)
}

// endingOf returns the ending of an agent's run, if that may explain the agent's failure.
func (r Reader) endingOf(s board.Subject) provider.RunEnding {
	if s.Group == nil || s.Agent.State != session.Failed {
		return provider.RunEnding{}
	}
	ending, _ := r.runEnding(s) // The group's own detail reports that.
	return ending
}

func (r Reader) addGroup(d *board.Detail) {
	s := d.Subject
	ending, err := r.runEnding(s)
	if err != nil {
		d.Notes = append(d.Notes, err.Error())
	}
	d.SetResult(ending.Result)
	d.Error = text.Body(ending.Error)
	// The note of a run that failed is the first line of its error.
	d.Notes = slices.DeleteFunc(d.Notes, func(note string) bool { return strings.HasPrefix(text.Line(d.Error), note) })
	if extra := len(ending.Logs) - maxLogs; extra > 0 {
		d.Notes = append(d.Notes, fmt.Sprintf("the first %d log lines are left out", extra))
		ending.Logs = ending.Logs[extra:]
	}
	for _, line := range ending.Logs {
		d.Logs = append(d.Logs, text.Body(line))
	}
	r.addWholeErrors(d, ending)
	if s.Group.State.NeedsUser() && s.Session.Record != nil {
		for _, request := range s.Session.Requests {
			if i := slices.IndexFunc(s.Group.Agents, asks(request)); i >= 0 {
				s.Agent = s.Group.Agents[i]
				d.Requests = append(d.Requests, r.agentRequest(request, s)...)
			}
		}
	}
}

// addWholeErrors replaces the previews of the first failures.
func (r Reader) addWholeErrors(d *board.Detail, ending provider.RunEnding) {
	s := d.Subject
	for i, failure := range d.Failures[:min(len(d.Failures), maxRead)] {
		s.Agent = s.Group.Agents[slices.IndexFunc(s.Group.Agents, func(a *board.Agent) bool { return a.ID == failure.Agent })]
		own := s.Summary()
		switch {
		case own.Kind == board.TaskDetail:
			r.addTask(&own)
		case s.Session.Record != nil:
			r.addAgentStory(&own, ending)
		default:
			continue
		}
		d.Failures[i].Error = own.Error
	}
	if len(d.Failures) > maxRead {
		d.Notes = append(d.Notes, fmt.Sprintf("after the first %d, errors are shortened; each agent's own detail has the whole", maxRead))
	}
}
