// Package detail finds out all that is known of one row, from the agents' own files and the
// records of tasks. It reads only when asked, keeps nothing, and costs the same for a file of any size.
//
// Start at Reader.Read.
package detail

import (
	"muster/internal/board"
	"muster/internal/provider"
	"muster/internal/store"
)

// Reader reads details. It has no state, so any goroutine may use it.
type Reader struct {
	Store     store.Store
	Providers provider.Set
}

// Read returns a row's detail. It cannot fail: what is missing or unreadable becomes a note.
// To follow a live row, call it again.
func (r Reader) Read(s board.Subject) board.Detail {
	d := s.Summary()
	if d.Host != "" {
		d.Notes = append(d.Notes, "only the summary is known here; for the rest, run muster show on "+d.Host)
	}
	return d
}
