package detector

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"muster/internal/board"
)

// ClaudeSession is the file in which a Claude process says how it is doing.
type ClaudeSession struct {
	Thread          string `json:"sessionId"`
	Dir             string `json:"cwd"`
	ProcStart       string `json:"procStart"`
	Kind            string `json:"kind"`
	Name            string `json:"name"`
	NameSource      string `json:"nameSource"`
	State           string `json:"status"`
	WaitingFor      string `json:"waitingFor"`
	StartedAt       Time   `json:"startedAt"`
	UpdatedAt       Time   `json:"updatedAt"`
	StatusUpdatedAt Time   `json:"statusUpdatedAt"`
}

// Describes reports whether the file is p's, and not left by a killed process that had the
// same pid. On Linux it holds the kernel's count of ticks, and on macOS the time as ps prints it.
func (s ClaudeSession) Describes(p board.Process, started time.Time) bool {
	const slack = 2 * time.Second
	if ticks, err := strconv.ParseUint(s.ProcStart, 10, 64); err == nil {
		return ticks == p.Start
	}
	if at, err := time.Parse(time.ANSIC, strings.TrimSpace(s.ProcStart)); err == nil {
		return at.Sub(started).Abs() <= slack
	}
	return true
}

// Status returns the file's verdict.
func (s ClaudeSession) Status() board.Status {
	status := board.Status{At: cmp.Or(s.StatusUpdatedAt, s.UpdatedAt).Time, Detached: s.Kind == "bg"}
	if s.NameSource != "derived" {
		status.Title = board.Text(s.Name)
	}
	switch {
	case s.State == "busy":
		status.State = board.Working
	case s.State == "idle", s.State == "shell", s.State == "waiting" && s.WaitingFor == "dialog open":
		status.State = board.Idle
	case s.State == "waiting" && s.WaitingFor == "permission prompt":
		status.State = board.Blocked
	case s.State == "waiting":
		status.State = board.Waiting
	}
	return status
}
