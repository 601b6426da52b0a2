package board

import "time"

// CheckState is how a run of muster.check stands.
type CheckState string

// The states of a check.
const (
	CheckRunning CheckState = "running"
	CheckPassed  CheckState = "passed"
	CheckFailed  CheckState = "failed"
)

// TaskCheck is the latest run of muster.check on a task's work.
type TaskCheck struct {
	State CheckState `json:"state"`
	// ExitCode is -1 for a check that was ended, as at its time limit.
	ExitCode int `json:"exitCode"`
	// Tail is the end of a failed check's output.
	Tail string `json:"tail,omitempty"`
}

// FailureKind says why a task failed, for a program to act on.
type FailureKind string

// The kinds of failure.
const (
	FailedAtUsageLimit FailureKind = "usage_limit"
	FailedAtAuth       FailureKind = "auth"
	FailedAtDeadline   FailureKind = "deadline"
	FailedAtTokens     FailureKind = "tokens"
	FailedAtCheck      FailureKind = "check"
	FailedAtConflict   FailureKind = "conflict"
	FailedOtherwise    FailureKind = "other"
)

// TaskFailure is why a task failed.
type TaskFailure struct {
	Kind FailureKind `json:"kind"`
	// ResetsAt is when a usage limit ends, if the provider has said.
	ResetsAt time.Time `json:"resetsAt,omitzero"`
}
