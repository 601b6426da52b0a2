// Package detector turns what an agent says, in hook payloads and transcript
// rows, into typed events. It does no I/O.
package detector

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"muster/internal/board"
)

// Detect returns the events in one hook payload. A payload that muster has no
// use for gives none, and no error.
func Detect(provider board.Provider, payload []byte, at time.Time) ([]board.Event, error) {
	var events []board.Event
	var err error
	switch provider {
	case board.Claude:
		events, err = claudeHook(payload)
	case board.Codex:
		events, err = codexHook(payload)
	case board.OpenCode:
		events, err = opencodeHook(payload)
	default:
		return nil, fmt.Errorf("unknown provider %q", provider)
	}
	if err != nil {
		return nil, fmt.Errorf("%s payload: %w", provider, err)
	}
	for i := range events {
		events[i].At = at
	}
	return events, nil
}

// Decode reads a JSON object of a private format. A field of an unexpected
// type is left empty and the rest is kept.
func Decode[T any](data []byte) (T, error) {
	var v T
	err := json.Unmarshal(data, &v)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Field != "" {
		err = nil
	}
	return v, err
}

// Time is a moment written as epoch milliseconds or in RFC 3339. Anything else is the zero time.
type Time struct{ time.Time }

// UnmarshalJSON implements json.Unmarshaler.
func (t *Time) UnmarshalJSON(data []byte) error {
	// Later years do not survive encoding again.
	const lastYear, lastMilli = 9000, 2e14
	var millis float64
	var parsed time.Time
	if parsed.UnmarshalJSON(data) == nil && parsed.Year() > 1 && parsed.Year() < lastYear {
		t.Time = parsed.UTC()
	} else if json.Unmarshal(data, &millis) == nil && millis > 0 && millis < lastMilli {
		t.Time = time.UnixMilli(int64(millis)).UTC()
	}
	return nil
}

// absolute returns path if it is absolute and of a length that a path can have.
func absolute(path string) string {
	const longest = 4096
	if !filepath.IsAbs(path) || len(path) > longest {
		return ""
	}
	return filepath.Clean(path)
}

// safe returns id if it is fit for a file name.
func safe(id string) string {
	if !board.SafeID(id) {
		return ""
	}
	return id
}
