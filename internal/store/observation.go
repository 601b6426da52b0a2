package store

import (
	"muster/internal/disk"
	"muster/internal/session"
)

// Observation is what has been read of the transcript of a session that lacks hooks.
type Observation struct {
	Record session.Record `json:"record"`
	Tail   disk.Tail      `json:"tail"`
}
