package ledger

import (
	"cmp"
	"slices"
	"strconv"

	"muster/internal/board"
	"muster/internal/session"
	"muster/internal/text"
)

// Group is a delegated group, derived from its record and its tasks.
type Group struct {
	GroupRecord
	Rows []*Row
	// Seq is that of its latest task.
	Seq int
}

// Row is a line of a group: the attempts at one piece of work, the current one last.
type Row struct {
	Attempts []*Task
	Label    string
	key      string
}

// Alongside returns the row's ended attempts that are no mere history: they ran beside the next, or gave another provider's answer.
func (row *Row) Alongside() (tasks []*Task) {
	for i, t := range row.Attempts[:len(row.Attempts)-1] {
		next := row.Attempts[i+1]
		secondOpinion := t.Status == TaskCompleted && t.Provider != next.Provider
		if !t.Status.Active() && (t.EndedAt.After(next.CreatedAt) || secondOpinion) {
			tasks = append(tasks, t)
		}
	}
	return tasks
}

// Task returns the current attempt. An earlier one that still runs has no say in the row, and is drawn above it.
func (row *Row) Task() *Task { return row.Attempts[len(row.Attempts)-1] }

// DeriveGroups derives a thread's groups, oldest first, from its tasks in order of Seq.
func DeriveGroups(records []*GroupRecord, tasks []*Task) []*Group {
	var groups []*Group
	byID := map[string]*Group{}
	for _, r := range records {
		g := &Group{GroupRecord: *r}
		g.Phases = slices.Clone(g.Phases)
		groups = append(groups, g)
		byID[g.ID] = g
	}
	rows := map[rowName]*Row{}
	for _, t := range tasks {
		if t.Workflow == nil {
			continue
		}
		g := byID[t.Workflow.ID]
		if g == nil {
			g = &Group{GroupRecord: GroupRecord{ID: t.Workflow.ID, Parent: t.Parent, CreatedAt: t.CreatedAt}}
			groups = append(groups, g)
			byID[g.ID] = g
		}
		g.add(t, rows)
	}
	slices.SortStableFunc(groups, func(a, b *Group) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return groups
}

// rowName is one of the ways in which a task names its row: by key, by phase and title, or by the task that it continues.
type rowName struct {
	group, key, title, task string
	phase                   int
}

func (g *Group) add(t *Task, rows map[rowName]*Row) {
	w := t.Workflow
	g.Seq = t.Seq
	g.UpdatedAt = session.Latest(g.UpdatedAt, t.UpdatedAt)
	if t.Seq > g.After {
		g.Status = ""
		g.Progress = ""
		g.Held = ""
		g.Describe(w.Name, append(slices.Clone(w.Phases), w.Phase))
	}
	byKey := rowName{group: g.ID, key: w.Key}
	byTitle := rowName{group: g.ID, title: t.Title, phase: w.Phase.Index}
	row := cmp.Or(rows[rowName{group: g.ID, task: t.Continues}], rows[byKey])
	// Two keys are two rows, whatever their titles.
	if twin := rows[byTitle]; row == nil && twin != nil && (w.Key == "" || twin.key == "") {
		row = twin
	}
	if row == nil {
		row = &Row{Label: t.Gist}
		g.Rows = append(g.Rows, row)
	}
	row.Attempts = append(row.Attempts, t)
	row.Label = cmp.Or(t.Title, row.Label)
	row.key = cmp.Or(row.key, w.Key)
	if t.ID != "" {
		rows[rowName{group: g.ID, task: t.ID}] = row
	}
	if w.Key != "" {
		rows[byKey] = row
	}
	if t.Title != "" {
		rows[byTitle] = row
	}
}

// Keyed returns the row with a key, or nil.
func (g *Group) Keyed(key string) *Row {
	for _, row := range g.Rows {
		if key != "" && row.key == key {
			return row
		}
	}
	return nil
}

// Usage returns what all the rows have spent.
func (g *Group) Usage() session.Usage {
	var sum session.Usage
	for _, row := range g.Rows {
		sum = sum.Plus(row.usage())
	}
	return sum
}

// usage returns what all the attempts have spent. A task that has no account of that counts with its tokens.
func (row *Row) usage() session.Usage {
	var sum session.Usage
	for _, t := range row.Attempts {
		sum = sum.Plus(cmp.Or(t.Usage, session.Usage{Tokens: t.Tokens}))
	}
	return sum
}

// Describe merges in a name and phases. The last that is not empty wins.
func (r *GroupRecord) Describe(name string, phases []board.Phase) {
	r.Name = cmp.Or(name, r.Name)
	for _, p := range phases {
		if i, found := r.findPhase(p.Index); found {
			r.Phases[i].Title = cmp.Or(p.Title, r.Phases[i].Title)
		} else {
			r.Phases = slices.Insert(r.Phases, i, p)
		}
	}
}

func (r *GroupRecord) findPhase(index int) (int, bool) {
	return slices.BinarySearchFunc(r.Phases, index, func(p board.Phase, index int) int { return p.Index - index })
}

// PhaseTitle returns a phase's title, or "Phase N" if it has none.
func (g *Group) PhaseTitle(index int) string {
	if i, found := g.findPhase(index); found && g.Phases[i].Title != "" {
		return g.Phases[i].Title
	}
	return "Phase " + strconv.Itoa(index+1)
}

// TitledPhases returns the phases in order, each with a title.
func (g *Group) TitledPhases() []board.Phase {
	phases := make([]board.Phase, len(g.Phases))
	for i, p := range g.Phases {
		phases[i] = board.Phase{Index: p.Index, Title: g.PhaseTitle(p.Index)}
	}
	return phases
}

// Active returns the ids of the group's active tasks, earlier attempts included.
func (g *Group) Active() []string {
	var ids []string
	for _, row := range g.Rows {
		ids = append(ids, row.active()...)
	}
	return ids
}

// Tasks returns all the group's tasks, oldest first.
func (g *Group) Tasks() (tasks []*Task) {
	for _, row := range g.Rows {
		tasks = append(tasks, row.Attempts...)
	}
	slices.SortFunc(tasks, func(a, b *Task) int { return cmp.Compare(a.Seq, b.Seq) })
	return tasks
}

// TaskIDs returns the ids of Tasks.
func (g *Group) TaskIDs() (ids []string) {
	for _, t := range g.Tasks() {
		ids = append(ids, t.ID)
	}
	return ids
}

func (row *Row) active() (ids []string) {
	for _, t := range row.Attempts {
		if t.Status.Active() {
			ids = append(ids, t.ID)
		}
	}
	return ids
}

// Standing returns the group's status.
func (g *Group) Standing() GroupStatus {
	switch {
	case len(g.Active()) > 0:
		return GroupRunning
	case g.Status != "":
		return g.Status
	case slices.ContainsFunc(g.Rows, func(row *Row) bool { return row.Task().Status != TaskCompleted }):
		return GroupFailed
	}
	return GroupCompleted
}

// Drawn returns the group as the board draws it. ledger tells threads apart.
func (g *Group) Drawn(ledger string) *board.Group {
	drawn := &board.Group{
		ID: "delegated:" + ledger + ":" + text.Slug(g.ID), Source: board.SourceDelegated, RunID: text.Line(g.ID),
		Revision: strconv.Itoa(g.Seq),
		Name:     text.Line(cmp.Or(g.Name, g.ID)), Progress: text.Prose(cmp.Or(g.Held, g.Progress)), StartedAt: g.CreatedAt,
		UpdatedAt: g.UpdatedAt,
		Phases:    g.TitledPhases(), Active: g.Active(), Tasks: g.TaskIDs(), Usage: g.Usage(),
	}
	drawn.WholeProgress = text.Lines(cmp.Or(g.Held, g.Progress))
	place := func(a *board.Agent, t *Task) {
		a.PhaseIndex = new(t.Workflow.Phase.Index)
		a.Phase = g.PhaseTitle(*a.PhaseIndex)
		drawn.Agents = append(drawn.Agents, a)
	}
	for i, row := range g.Rows {
		for n, t := range row.Attempts[:len(row.Attempts)-1] {
			if t.Status.Active() {
				a := t.Agent()
				a.Label = row.Label
				a.Attempt = n + 1
				a.Replaced = true
				place(a, t)
			}
		}
		place(row.agent(strconv.Itoa(i)), row.Task())
	}
	drawn.State = g.state(board.Count(drawn.Agents))
	return drawn
}

func (g *Group) state(rows board.Tally) session.State {
	switch status := g.Standing(); {
	case g.Status == GroupWaiting, g.Held != "":
		// The question stands, whatever still runs.
		return session.Waiting
	case status == GroupRunning:
		return session.Working
	case status == GroupCancelled, status == GroupFailed && rows.Failed == 0:
		// A stop is no failure.
		return session.Stopped
	case status == GroupFailed:
		return session.Failed
	case g.Status == "" && rows.Total == 0:
		return session.Queued
	}
	return session.Done
}

// Agent returns a task that has no group as the board draws it.
func (t *Task) Agent() *board.Agent {
	return (&Row{Attempts: []*Task{t}, Label: cmp.Or(t.Title, t.Gist)}).agent(t.ID)
}

func (row *Row) agent(id string) *board.Agent {
	t := row.Task()
	a := &board.Agent{
		ID: id, Label: row.Label, State: t.Status.State(), Attempt: len(row.Attempts), Provider: t.Provider, Model: t.Model,
		Tokens: t.Tokens, Preview: text.Line(cmp.Or(t.Error, t.Warning(), t.Delay(), t.Preview)), StartedAt: t.StartedAt,
		UpdatedAt: t.UpdatedAt,
		Thread:    t.Thread, Task: t.ID, Active: row.active(), Denied: len(t.Denied), Branch: text.Line(t.Branch),
		Context: t.Context, Usage: row.usage(), Warning: text.Line(t.Warning()),
	}
	if t.Changes != nil {
		a.Insertions = t.Changes.Insertions
		a.Deletions = t.Changes.Deletions
	}
	if t.Status.Active() {
		a.Machine = t.Elsewhere
	}
	return a
}

// UngroupedRows returns the rows of the tasks that have no group, oldest first. A follow-up is the next attempt on its task's row.
func UngroupedRows(tasks []*Task) []*Row {
	var rows []*Row
	byTask := map[string]*Row{}
	for _, t := range tasks {
		if t.Workflow != nil {
			continue
		}
		row := byTask[t.Continues]
		if row == nil || t.Continues == "" {
			row = &Row{Label: t.Gist}
			rows = append(rows, row)
		}
		row.Attempts = append(row.Attempts, t)
		row.Label = cmp.Or(t.Title, row.Label)
		byTask[t.ID] = row
	}
	return rows
}

// Agent returns a row that has no group as the board draws it.
func (row *Row) Agent() *board.Agent { return row.agent(row.Task().ID) }
