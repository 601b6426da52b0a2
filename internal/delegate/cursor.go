package delegate

import (
	"encoding/json"
	"slices"
	"strings"

	"muster/internal/store"
)

// rowSums is what a cursor stands for: a sum of each row, as it was reported. Rows also change with no write,
// as when a supervisor is lost, so no time or counter could tell which have.
type rowSums struct {
	Rows []string `json:"rows"`
}

// leaveCursor gives a report its cursor, and takes out the rows that are as they were at an earlier one.
func (s Service) leaveCursor(r *GroupReport, since string) {
	var now rowSums
	for _, row := range r.Agents {
		encoded, _ := json.Marshal(row)
		now.Rows = append(now.Rows, store.Key(string(encoded)))
	}
	r.Cursor = store.Key(strings.Join(now.Rows, ""))
	path := func(cursor string) string { return s.Store.Path(store.Cursors, store.Key(cursor)) }
	_ = store.Write(s.Store, path(r.Cursor), &now) // Without it, the next report is whole.
	if since == "" {
		return
	}
	before, err := store.Read[rowSums](path(since))
	if err != nil {
		r.Notes = append(r.Notes, "That cursor is unknown or over a week old, so every row is here.")
		return
	}
	r.Agents = slices.DeleteFunc(r.Agents, func(row AgentReport) bool {
		return row.Index < len(before.Rows) && before.Rows[row.Index] == now.Rows[row.Index]
	})
}
