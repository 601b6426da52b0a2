// Package lenient reads the JSON that agents write, whose formats are private and
// change without notice. A value that makes no sense comes out empty, and the rest
// is kept. Start at Decode.
package lenient

import (
	"bytes"
	"encoding/json"
	"errors"
	"path/filepath"
	"time"

	"muster/internal/text"
)

// Decode reads a JSON object. A field of an unexpected type is left empty.
func Decode[T any](data []byte) (T, error) {
	var v T
	err := json.Unmarshal(data, &v)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Field != "" {
		return v, nil
	}
	return v, err
}

// Later is a field that is decoded only when asked for. encoding/json studies every type that
// it can reach before it reads anything, and a hook pays for that each time.
type Later[T any] struct{ raw json.RawMessage }

// UnmarshalJSON implements json.Unmarshaler.
func (l *Later[T]) UnmarshalJSON(data []byte) error { return l.raw.UnmarshalJSON(data) }

// Mentions reports whether a name occurs anywhere in the field. That is far quicker than decoding a large one.
func (l Later[T]) Mentions(name string) bool { return bytes.Contains(l.raw, []byte(name)) }

// Value returns the field, with whatever is missing or makes no sense left empty.
func (l Later[T]) Value() T {
	var value T
	if l.raw != nil {
		_ = json.Unmarshal(l.raw, &value) // It goes on past a value of an unexpected type.
	}
	return value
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

// Path returns path if it is absolute and of a length that a path can have.
func Path(path string) string {
	const longest = 4096
	if !filepath.IsAbs(path) || len(path) > longest {
		return ""
	}
	return filepath.Clean(path)
}

// ID returns id if it is fit for a file name.
func ID(id string) string {
	if !text.SafeID(id) {
		return ""
	}
	return id
}
