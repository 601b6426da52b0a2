package indexer

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"time"

	"muster/detector"
	"muster/internal/board"
	"muster/internal/disk"
	"muster/internal/join"
	"muster/internal/session"
	"muster/internal/store"
	"muster/internal/text"
)

const pi session.Provider = "pi"

// piRun follows one launch of a workflow of pi-subagents. A foreground one has no Dir.
type piRun struct {
	runState
	file piStatusFile
	// first is the id under which the run began, once its status has been read.
	first    string
	children map[string]*piChild
	// open are the folders that may yet change.
	open []string
}

func openPiRun(s store.Store, l session.Launch) *piRun {
	r := &piRun{runState: runState{store: s}}
	cached, err := store.Read[cachedRun](runCachePath(s, pi, l))
	if err == nil && cached.Group != nil && cached.Group.Revision == l.TaskID && !slices.Contains(cached.Group.Agents, nil) {
		r.cached = cached
		r.summary = join.Run{Group: cached.Group, Ended: true}
	}
	return r
}

func (r *piRun) read() {
	if r.cached != nil {
		return
	}
	l := r.launch
	report := session.Unpack[detector.PiReport](l.Report)
	status := &report.PiStatus
	if l.Dir != "" {
		r.file.read(l.Dir)
		status = cmp.Or(r.file.good, status)
	}
	if r.first == "" && r.file.good != nil {
		r.first = piFirstLaunch(l, status)
	}
	group := r.newGroup(status)
	var ended bool
	group.State, group.Note, ended = r.outcome(status, report)
	settled := r.addAgents(group, status.Steps, report, ended)
	if ended {
		r.open = nil
	}
	r.keep(group, ended)
	if status.Final() && settled && Settled(group.UpdatedAt) {
		r.cached = &cachedRun{Group: r.summary.Group, Final: true}
		r.file, r.children = piStatusFile{}, nil
		_ = store.Write(r.store, runCachePath(r.store, pi, l), r.cached) // Without it the next start is only slower.
	}
}

func (r *piRun) newGroup(status *detector.PiStatus) *board.Group {
	const shortID = 8
	l := r.launch
	id := cmp.Or(r.first, l.RunID)
	group := &board.Group{
		ID: board.RunGroupID(pi, id), Source: board.Source(pi), RunID: id, Revision: l.TaskID,
		Name:      cmp.Or(l.Name, "workflow "+id[:min(len(id), shortID)]),
		StartedAt: cmp.Or(status.Started.Time, l.At), UpdatedAt: cmp.Or(status.Updated.Time, l.At),
	}
	if l.Dir == "" {
		// The id is that of a tool call, which some models give out again in every conversation.
		group.ID = board.RunGroupID(pi, l.TaskID+":"+id)
	}
	return group
}

// outcome ends a run only on its own word, its owner's, or its owner's exit.
func (r *piRun) outcome(status *detector.PiStatus, report detector.PiReport) (state session.State, note string, ended bool) {
	state, note = status.Outcome()
	if state != session.Working && state != session.Unknown {
		return state, cmp.Or(note, r.trouble(status, report)), true
	}
	note = cmp.Or(note, r.trouble(status, report))
	switch {
	case r.launch.Over:
		told, _ := report.Outcome()
		if told == session.Working {
			told = session.Unknown
		}
		return told, note, true
	case !r.owner.alive:
		return session.Stopped, note, true
	case r.file.broken && r.file.good == nil:
		return session.Unknown, note, false
	}
	return state, note, false
}

// trouble says what is missing from the picture, without any path.
func (r *piRun) trouble(status *detector.PiStatus, report detector.PiReport) string {
	switch {
	case r.file.broken:
		return "the run's status is unreadable"
	case r.launch.Dir != "" && r.file.stamp == (disk.Stamp{}) && (r.file.good != nil || time.Since(r.launch.At).Abs() > journalGrace):
		return "the run's status is missing"
	case report.Overflow || len(status.Steps) > maxRows:
		return fmt.Sprintf("only the first %d agents are shown", min(len(status.Steps), maxRows))
	}
	return ""
}

// addAgents reports whether every child has come to its end.
func (r *piRun) addAgents(group *board.Group, steps []detector.PiStep, report detector.PiReport, ended bool) (settled bool) {
	known := r.children
	r.children = make(map[string]*piChild, len(steps))
	r.open = nil
	if r.launch.Dir != "" {
		r.open = []string{r.launch.Dir}
	}
	settled = true
	for i, step := range steps[:min(len(steps), maxRows)] {
		if step.Key = text.Line(step.Key); step.Key == "" || r.children[step.Key] != nil {
			step.Key = fmt.Sprintf("step#%d", i+1)
		}
		child := known[step.Key]
		if dir := piChildDir(r.launch, report, step); child == nil || child.dir != dir {
			child = &piChild{dir: dir}
		}
		r.children[step.Key] = child
		a := r.describe(step, child, ended)
		if a.State == session.Working && child.dir != "" {
			r.open = append(r.open, child.dir)
			settled = false
		}
		if ended && a.State.Live() {
			a.State = openState(group.State, ended)
		}
		addToPhase(group, a)
	}
	return settled
}

func (r *piRun) describe(step detector.PiStep, child *piChild, ended bool) *board.Agent {
	if !child.finished {
		child.readStatus()
		// An ended run's summary is cached for every reader.
		if !r.brief || ended {
			child.readTranscript(child.transcript(step))
		}
	}
	a := step.Agent(child.step())
	a.Provider = pi
	a.Usage = cmp.Or(child.usage, session.Usage{Tokens: a.Tokens})
	a.Preview = cmp.Or(a.Preview, child.words)
	a.UpdatedAt = cmp.Or(a.UpdatedAt, session.Latest(a.StartedAt, child.status.stamp.Time()))
	child.finished = !a.State.Live() && Settled(a.UpdatedAt) && !r.brief
	return a
}

// addToPhase adds an agent to a group whose phases are known only from its agents.
func addToPhase(group *board.Group, a *board.Agent) {
	if n := len(group.Agents); n == 0 || group.Agents[n-1].Phase != a.Phase {
		addPhases(group, a.Phase)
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

// keep makes group the summary, but keeps the last one, and each agent in it, unless it has changed.
func (r *piRun) keep(group *board.Group, ended bool) {
	if last := r.summary.Group; last != nil {
		for i := range min(len(last.Agents), len(group.Agents)) {
			if reflect.DeepEqual(last.Agents[i], group.Agents[i]) {
				group.Agents[i] = last.Agents[i]
			}
		}
		if reflect.DeepEqual(last, group) {
			group = last
		}
	}
	r.summary = join.Run{Group: group, Ended: ended}
}

// watches names folders, since a status is replaced and not written to.
func (r *piRun) watches() []string { return r.open }

func (r *piRun) touchedBy(changed changes) bool { return changed.touch(r.open) }

func (r *piRun) refresh(bool) (rewatch bool) {
	before := r.open
	r.read()
	return !slices.Equal(before, r.open)
}
