package claude

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"muster/detector"
	format "muster/detector/claude"
	"muster/internal/board"
	"muster/internal/session"
	"muster/internal/text"
)

// state ends a run only on its record, its process, or Claude's word that it
// is over. Neither silence nor a journal of finished agents does.
func (r *run) state(l session.Launch, ownerAlive bool) (state session.State, note string) {
	if r.record.good != nil {
		return r.record.good.Outcome()
	}
	note = r.fileTrouble(l)
	switch {
	case l.Over:
		return session.Unknown, "ended without a readable record"
	case !ownerAlive:
		return session.Stopped, note
	case r.journal.known == 0 && r.journal.unknown+r.journal.broken > 0:
		return session.Unknown, note
	}
	return session.Working, note
}

// fileTrouble says what is wrong with the files, without their paths.
func (r *run) fileTrouble(l session.Launch) string {
	j := &r.journal
	switch {
	case errors.Is(r.journalFault, fs.ErrNotExist):
		if len(j.rows) > 0 || time.Since(l.At).Abs() > detector.FileGrace {
			return "the journal is missing"
		}
	case r.journalFault != nil:
		return "the journal cannot be read"
	case len(j.rows) == 0 && j.unknown+j.broken > 0:
		return "unfamiliar journal format"
	case j.overflow:
		return fmt.Sprintf("only the first %d agents are shown", detector.MaxAgents)
	case j.broken > 0:
		return "part of the journal is unreadable"
	}
	if r.record.fault != nil {
		return "the run's record is unreadable"
	}
	return ""
}

// summarise describes again only the rows that have changed.
func (r *run) summarise(l session.Launch, state session.State, note string) *board.Group {
	meta := cmp.Or(r.meta, &format.Meta{})
	group := &board.Group{
		ID: board.RunGroupID(Name, l.RunID), Source: board.Source(Name), RunID: l.RunID, Revision: l.TaskID,
		State: state, Note: note, StartedAt: l.At, Agents: make([]*board.Agent, len(r.rows)),
	}
	var recordName string
	var declared, announced []string
	if record := r.record.good; record != nil {
		recordName = text.Line(record.Name)
		declared, announced = record.PhaseTitles()
	}
	group.Name = cmp.Or(l.Name, recordName, meta.Name, scriptName(l), l.RunID)
	detector.AddPhases(group, declared...)
	detector.AddPhases(group, meta.Phases...)
	group.UpdatedAt = session.Latest(l.At, r.journal.tail.Stamp.Time())
	for i, row := range r.rows {
		if row.agent == nil {
			row.agent = row.describe(l, r.open)
		}
		a := row.agent
		group.Agents[i] = a
		group.Usage.Tokens += a.Usage.Tokens
		if i == 0 || a.Phase != group.Agents[i-1].Phase {
			detector.AddPhases(group, a.Phase)
		}
		group.UpdatedAt = session.Latest(group.UpdatedAt, a.UpdatedAt)
	}
	detector.AddPhases(group, announced...)
	r.placeInPhases(group)
	if record := r.record.good; record != nil {
		group.StartedAt = cmp.Or(record.Started.Time, group.StartedAt)
		group.UpdatedAt = cmp.Or(record.Ended.Time, group.UpdatedAt)
	}
	return group
}

func scriptName(l session.Launch) string {
	if l.Script == "" {
		return ""
	}
	name := strings.TrimSuffix(filepath.Base(l.Script), filepath.Ext(l.Script))
	return text.Line(strings.TrimSuffix(name, "-"+l.RunID))
}

// placeInPhases gives each of the group's agents the index of its phase.
func (r *run) placeInPhases(group *board.Group) {
	byTitle := make(map[string][]int, len(group.Phases))
	for _, phase := range group.Phases {
		byTitle[phase.Title] = append(byTitle[phase.Title], phase.Index)
	}
	reached := 0
	for i, row := range r.rows {
		candidates := byTitle[row.agent.Phase]
		if len(candidates) == 0 {
			continue
		}
		index := row.choosePhase(candidates, reached)
		reached = max(reached, index)
		if known := row.agent.PhaseIndex; known == nil || *known != index {
			// The last summary still holds the agent as it was.
			row.agent = new(*row.agent)
			row.agent.PhaseIndex = new(index)
			group.Agents[i] = row.agent
		}
	}
}

// choosePhase picks among the phases that have the row's title. The journal names only
// the title, so unless the record says which, it is the first that the run has not left behind.
func (r *row) choosePhase(candidates []int, reached int) int {
	choice, _ := slices.BinarySearch(candidates, reached)
	if r.final != nil && r.final.Occurrence > 0 {
		choice = r.final.Occurrence - 1
	}
	return candidates[min(choice, len(candidates)-1)]
}
