package board

import (
	"encoding/json"
	"reflect"
)

// Private is what a provider keeps in an event or a record for itself. No other package looks inside.
type Private = json.RawMessage

// Pack makes a Private of a provider's struct.
func Pack[T any](value T) Private {
	if reflect.ValueOf(value).IsZero() {
		return nil
	}
	data, _ := json.Marshal(value) // Providers keep only plain data.
	if string(data) == "{}" {
		return nil
	}
	return data
}

// Unpack undoes Pack. What is missing or unreadable comes out empty.
func Unpack[T any](private Private) T {
	var value T
	if len(private) > 0 {
		_ = json.Unmarshal(private, &value)
	}
	return value
}
