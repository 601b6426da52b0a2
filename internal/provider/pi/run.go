package pi

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"muster/detector"
	format "muster/detector/pi"
	"muster/internal/board"
	"muster/internal/disk"
	"muster/internal/join"
	"muster/internal/session"
	"muster/internal/text"
)

// run follows one launch of a workflow of pi-subagents. A foreground one has no Dir.
type run struct {
	// query is the latest.
	query detector.Query
	file  statusFile
	// first is the id under which the run began, once its status has been read.
	first    string
	children map[string]*stepChild
	// open are the folders that may yet change.
	open []string
}

// Read implements detector.Follower. It names folders to watch, since a status is replaced and not written to.
func (r *run) Read(q detector.Query) detector.Reading {
	r.query = q
	l := q.Launch
	report := session.Unpack[format.Report](l.Report)
	status := &report.Status
	if l.Dir != "" {
		r.file.read(l.Dir)
		status = cmp.Or(r.file.good, status)
	}
	if r.first == "" && r.file.good != nil {
		r.first = firstLaunch(l, status)
	}
	group := r.newGroup(status)
	var ended bool
	group.State, group.Note, ended = r.outcome(status, report)
	childrenEnded := r.addAgents(group, status.Steps, report, ended)
	reading := detector.Reading{
		Run:     join.Run{Group: group, Ended: ended},
		Settled: status.Final() && childrenEnded && disk.Settled(group.UpdatedAt), Final: status.Final(),
	}
	if !ended {
		reading.Watch = r.open
	}
	return reading
}

func (r *run) newGroup(status *format.Status) *board.Group {
	const shortID = 8
	l := r.query.Launch
	id := cmp.Or(r.first, l.RunID)
	group := &board.Group{
		ID: board.RunGroupID(Name, id), Source: board.Source(Name), RunID: id, Revision: l.TaskID,
		Name:      cmp.Or(l.Name, "workflow "+id[:min(len(id), shortID)]),
		StartedAt: cmp.Or(status.Started.Time, l.At), UpdatedAt: cmp.Or(status.Updated.Time, l.At),
	}
	if l.Dir == "" {
		// The id is that of a tool call, which some models give out again in every conversation.
		group.ID = board.RunGroupID(Name, l.TaskID+":"+id)
	}
	return group
}

// outcome ends a run only on its own word, its owner's, or its owner's exit.
func (r *run) outcome(status *format.Status, report format.Report) (state session.State, note string, ended bool) {
	state, note = status.Outcome()
	if state != session.Working && state != session.Unknown {
		return state, cmp.Or(note, r.trouble(status, report)), true
	}
	note = cmp.Or(note, r.trouble(status, report))
	switch {
	case r.query.Launch.Over:
		told, _ := report.Outcome()
		if told == session.Working {
			told = session.Unknown
		}
		return told, note, true
	case !r.query.OwnerAlive:
		return session.Stopped, note, true
	case r.file.broken && r.file.good == nil:
		return session.Unknown, note, false
	}
	return state, note, false
}

// trouble says what is missing from the picture, without any path.
func (r *run) trouble(status *format.Status, report format.Report) string {
	switch {
	case r.file.broken:
		return "the run's status is unreadable"
	case r.query.Launch.Dir != "" && r.file.stamp == (disk.Stamp{}) &&
		(r.file.good != nil || time.Since(r.query.Launch.At).Abs() > detector.FileGrace):
		return "the run's status is missing"
	case report.Overflow || len(status.Steps) > detector.MaxAgents:
		return fmt.Sprintf("only the first %d agents are shown", min(len(status.Steps), detector.MaxAgents))
	}
	return ""
}

// addAgents reports whether every child has come to its end.
func (r *run) addAgents(group *board.Group, steps []format.Step, report format.Report, ended bool) (settled bool) {
	known := r.children
	r.children = make(map[string]*stepChild, len(steps))
	r.open = nil
	if r.query.Launch.Dir != "" {
		r.open = []string{r.query.Launch.Dir}
	}
	settled = true
	for i, step := range steps[:min(len(steps), detector.MaxAgents)] {
		if step.Key = text.Line(step.Key); step.Key == "" || r.children[step.Key] != nil {
			step.Key = fmt.Sprintf("step#%d", i+1)
		}
		child := known[step.Key]
		if dir := stepDir(r.query.Launch, report, step); child == nil || child.dir != dir {
			child = &stepChild{dir: dir}
		}
		r.children[step.Key] = child
		a := r.describe(step, child, ended)
		if a.State == session.Working && child.dir != "" {
			r.open = append(r.open, child.dir)
			settled = false
		}
		if ended && a.State.Live() {
			a.State = detector.OpenState(group.State, ended)
		}
		addToPhase(group, a)
	}
	return settled
}

func (r *run) describe(step format.Step, child *stepChild, ended bool) *board.Agent {
	if !child.finished {
		child.readStatus()
		// An ended run's summary is cached for every reader.
		if !r.query.Brief || ended {
			child.readTranscript(child.transcript(step))
		}
	}
	a := step.Agent(child.step())
	a.Provider = Name
	a.Usage = cmp.Or(child.tally.Usage, session.Usage{Tokens: a.Tokens})
	a.Preview = cmp.Or(a.Preview, child.words)
	a.UpdatedAt = cmp.Or(a.UpdatedAt, session.Latest(a.StartedAt, child.status.stamp.Time()))
	child.finished = !a.State.Live() && disk.Settled(a.UpdatedAt) && !r.query.Brief
	return a
}

// addToPhase adds an agent to a group whose phases are known only from its agents.
func addToPhase(group *board.Group, a *board.Agent) {
	if n := len(group.Agents); n == 0 || group.Agents[n-1].Phase != a.Phase {
		detector.AddPhases(group, a.Phase)
	}
	if i := slices.IndexFunc(group.Phases, func(p board.Phase) bool { return p.Title == a.Phase }); i >= 0 {
		a.PhaseIndex = new(i)
	}
	group.Agents = append(group.Agents, a)
	group.Usage = group.Usage.Plus(a.Usage)
	group.UpdatedAt = session.Latest(group.UpdatedAt, a.UpdatedAt)
	if !a.StartedAt.IsZero() && a.StartedAt.Before(group.StartedAt) {
		group.StartedAt = a.StartedAt
	}
}

// FollowRun implements provider.Runs.
func (Provider) FollowRun() detector.Follower { return &run{} }

// RunFiles implements provider.Runs. A run of Pi's settles only on its own final word.
func (Provider) RunFiles(session.Launch, *session.Record) []string { return nil }
