package indexer

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"muster/detector"
	"muster/internal/board"
	"muster/internal/join"
	"muster/internal/session"
	"muster/internal/text"
)

// journalGrace is how long a launch may go without a journal. Older versions
// write it with their first agent.
const journalGrace = 2 * time.Second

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
		if len(j.rows) > 0 || time.Since(l.At).Abs() > journalGrace {
			return "the journal is missing"
		}
	case r.journalFault != nil:
		return "the journal cannot be read"
	case len(j.rows) == 0 && j.unknown+j.broken > 0:
		return "unfamiliar journal format"
	case j.overflow:
		return fmt.Sprintf("only the first %d agents are shown", maxRows)
	case j.broken > 0:
		return "part of the journal is unreadable"
	}
	if r.record.fault != nil {
		return "the run's record is unreadable"
	}
	return ""
}

// summarise keeps the last summary, and each agent in it, unless it has changed.
func (r *run) summarise(l session.Launch, state session.State, note string, ended bool) {
	meta := cmp.Or(r.meta, &detector.Meta{})
	group := &board.Group{
		ID: board.RunGroupID(claude, l.RunID), Source: board.Source(claude), RunID: l.RunID, Revision: l.TaskID,
		State: state, Note: note, StartedAt: l.At, Agents: make([]*board.Agent, len(r.rows)),
	}
	var recordName string
	var declared, announced []string
	if record := r.record.good; record != nil {
		recordName = text.Line(record.Name)
		declared, announced = record.PhaseTitles()
	}
	group.Name = cmp.Or(l.Name, recordName, meta.Name, scriptName(l), l.RunID)
	addPhases(group, declared...)
	addPhases(group, meta.Phases...)
	group.UpdatedAt = session.Latest(l.At, r.journal.tail.Stamp.Time())
	for i, row := range r.rows {
		if row.agent == nil {
			row.agent = row.describe(l, r.open)
		}
		a := row.agent
		group.Agents[i] = a
		group.Usage.Tokens += a.Usage.Tokens
		if i == 0 || a.Phase != group.Agents[i-1].Phase {
			addPhases(group, a.Phase)
		}
		group.UpdatedAt = session.Latest(group.UpdatedAt, a.UpdatedAt)
	}
	addPhases(group, announced...)
	r.placeInPhases(group)
	if record := r.record.good; record != nil {
		group.StartedAt = cmp.Or(record.Started.Time, group.StartedAt)
		group.UpdatedAt = cmp.Or(record.Ended.Time, group.UpdatedAt)
	}
	if last := r.summary.Group; last != nil && slices.Equal(last.Agents, group.Agents) {
		group.Agents = last.Agents
		if reflect.DeepEqual(last, group) {
			group = last
		}
	}
	r.summary = join.Run{Group: group, Ended: ended}
}

func scriptName(l session.Launch) string {
	if l.Script == "" {
		return ""
	}
	name := strings.TrimSuffix(filepath.Base(l.Script), filepath.Ext(l.Script))
	return text.Line(strings.TrimSuffix(name, "-"+l.RunID))
}
