package store

import (
	"encoding/json"

	"muster/internal/board"
	"muster/internal/disk"
)

// Observation is what has been read of the transcript of a session that lacks hooks.
type Observation struct {
	Record board.Record `json:"record"`
	Tail   disk.Tail    `json:"tail"`
}

// Upgrade implements upgrader, for the record within.
func (o *Observation) Upgrade(stored func() json.RawMessage) {
	o.Record.Upgrade(func() json.RawMessage {
		var members map[string]json.RawMessage
		_ = json.Unmarshal(stored(), &members) // It has been decoded once.
		return members["record"]
	})
}
