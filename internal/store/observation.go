package store

import (
	"muster/internal/board"
	"muster/internal/disk"
)

// Observation is what has been read of the transcript of a session that lacks hooks.
type Observation struct {
	Record board.Record `json:"record"`
	Tail   disk.Tail    `json:"tail"`
}
