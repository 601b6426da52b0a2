package store

import "path/filepath"

// Output returns the path of a task's raw output.
func (s Store) Output(taskID string) string { return filepath.Join(s.Dir(Outputs), taskID) }

// MaxOutput caps the raw output that is kept of a task.
const MaxOutput = 8 << 20

// OutputIsFull reports whether a raw output of a size has probably lost lines to MaxOutput.
func OutputIsFull(size int64) bool { return size > MaxOutput-MaxOutput/64 }
