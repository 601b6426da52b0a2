package board

import "cmp"

// UngroupedRows returns the rows of the tasks that have no group, oldest first. A follow-up is the next attempt on its task's row.
func UngroupedRows(tasks []*Task) []*Member {
	var rows []*Member
	byTask := map[string]*Member{}
	for _, t := range tasks {
		if t.Workflow != nil {
			continue
		}
		m := byTask[t.Continues]
		if m == nil || t.Continues == "" {
			m = &Member{Label: t.Gist}
			rows = append(rows, m)
		}
		m.Attempts = append(m.Attempts, t)
		m.Label = cmp.Or(t.Title, m.Label)
		byTask[t.ID] = m
	}
	return rows
}

// Agent returns a row that has no group as the board draws it.
func (m *Member) Agent() *Agent { return m.agent(m.Task().ID) }
