package delegate

import (
	"slices"

	"muster/internal/board"
	"muster/internal/store"
)

// earlierUsage returns what a follow-up's provider has last said that the conversation spent.
func earlierUsage(l *store.Ledger, t *board.Task) board.Usage {
	if t.Continues == "" {
		return board.Usage{}
	}
	for _, earlier := range slices.Backward(l.Tasks) {
		if earlier.Seq < t.Seq && earlier.Thread == t.Thread && earlier.ThreadUsage != (board.Usage{}) {
			return earlier.ThreadUsage
		}
	}
	return board.Usage{}
}
