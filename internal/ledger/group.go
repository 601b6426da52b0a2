package ledger

import (
	"cmp"
	"slices"
	"strconv"

	"muster/internal/board"
	"muster/internal/session"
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
		if !t.Status.Active() && t.Successor == "" && (t.EndedAt.After(next.CreatedAt) || secondOpinion) {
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
	if t.Seq > g.After && t.FallbackOf == "" {
		g.Status = ""
		g.Progress = ""
		g.Held = ""
		g.Describe(w.Name, append(slices.Clone(w.Phases), w.Phase))
	}
	byKey := rowName{group: g.ID, key: w.Key}
	byTitle := rowName{group: g.ID, title: t.Title, phase: w.Phase.Index}
	row := cmp.Or(rows[rowName{group: g.ID, task: t.Follows()}], rows[byKey])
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

// Progressing returns the ids of the group's active tasks, but for those that are halted.
func (g *Group) Progressing() (ids []string) {
	for _, row := range g.Rows {
		for _, t := range row.Attempts {
			if t.Progresses() {
				ids = append(ids, t.ID)
			}
		}
	}
	return ids
}

// Standing returns the group's status.
func (g *Group) Standing() GroupStatus {
	switch {
	case len(g.Progressing()) > 0:
		return GroupRunning
	case g.Status != "":
		return g.Status
	case g.asker() != nil:
		return GroupWaiting
	case slices.ContainsFunc(g.Rows, func(row *Row) bool { return row.Task().Status != TaskCompleted }):
		return GroupFailed
	}
	return GroupCompleted
}

// asker returns the first row whose task has a question, or nil.
func (g *Group) asker() *Row {
	for _, row := range g.Rows {
		if row.Task().Status == TaskWaiting {
			return row
		}
	}
	return nil
}

// UngroupedRows returns the rows of the tasks that have no group, oldest first. A follow-up is the next attempt on its task's row.
func UngroupedRows(tasks []*Task) []*Row {
	var rows []*Row
	byTask := map[string]*Row{}
	for _, t := range tasks {
		if t.Workflow != nil {
			continue
		}
		row := byTask[t.Follows()]
		if row == nil || t.Follows() == "" {
			row = &Row{Label: t.Gist}
			rows = append(rows, row)
		}
		row.Attempts = append(row.Attempts, t)
		row.Label = cmp.Or(t.Title, row.Label)
		byTask[t.ID] = row
	}
	return rows
}
