package detector

import (
	"muster/internal/lenient"
	"muster/internal/toolcall"
)

// These serve the files that have yet to move into their providers' packages.
type (
	// Time is lenient's.
	Time = lenient.Time
	// ToolInput is toolcall's.
	ToolInput = toolcall.Input
)

// Decode is lenient's.
func Decode[T any](data []byte) (T, error) { return lenient.Decode[T](data) }

func safe(id string) string { return lenient.ID(id) }
