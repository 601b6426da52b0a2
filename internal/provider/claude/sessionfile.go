package claude

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"muster/internal/disk"
	"muster/internal/join"
	"muster/internal/lenient"
	"muster/internal/proc"
	"muster/internal/session"
	"muster/internal/text"
)

const (
	// maxSessionFile is many times the size of any session file.
	maxSessionFile = 64 << 10
)

// sessionFile is the file in which a Claude process says how it is doing.
type sessionFile struct {
	Thread          string       `json:"sessionId"`
	Dir             string       `json:"cwd"`
	ProcStart       string       `json:"procStart"`
	Kind            string       `json:"kind"`
	Job             string       `json:"jobId"`
	ParkedJob       string       `json:"parkedJobId"`
	Spare           bool         `json:"spare"`
	Unwatched       bool         `json:"unwatched"`
	Name            string       `json:"name"`
	NameSource      string       `json:"nameSource"`
	State           string       `json:"status"`
	WaitingFor      string       `json:"waitingFor"`
	StartedAt       lenient.Time `json:"startedAt"`
	UpdatedAt       lenient.Time `json:"updatedAt"`
	StatusUpdatedAt lenient.Time `json:"statusUpdatedAt"`
}

// SessionFilePath returns where the Claude process pid says how it is doing.
func SessionFilePath(home string, pid int) string {
	return filepath.Join(home, "sessions", strconv.Itoa(pid)+".json")
}

// readSessionFile takes one left by a killed process that had the same pid for none.
func readSessionFile(home string, p proc.Process) (sessionFile, error) {
	path := SessionFilePath(home, p.PID)
	data, err := disk.ReadFile(path, maxSessionFile)
	if err != nil {
		return sessionFile{}, err
	}
	file, err := lenient.Decode[sessionFile](data)
	if err == nil && !file.describes(p) {
		return sessionFile{}, fmt.Errorf("%s is another process's: %w", path, fs.ErrNotExist)
	}
	return file, err
}

// describes compares start times. On Linux the file holds the kernel's count of ticks, and on macOS the time as ps prints it.
func (f sessionFile) describes(p proc.Process) bool {
	const slack = 2 * time.Second
	if ticks, err := strconv.ParseUint(f.ProcStart, 10, 64); err == nil {
		return ticks == p.Start
	}
	if at, err := time.Parse(time.ANSIC, strings.TrimSpace(f.ProcStart)); err == nil {
		return at.Sub(proc.StartTime(p)).Abs() <= slack
	}
	return true
}

func (f sessionFile) status() join.Status {
	at := cmp.Or(f.StatusUpdatedAt, f.UpdatedAt).Time
	status := join.Status{State: f.state(), At: at, Detached: f.Kind == "bg"}
	if job := (jobStatus{Job: f.Job, Spare: f.Spare, Unwatched: f.Unwatched, HandedTo: f.ParkedJob}); job != (jobStatus{}) {
		status.Private = session.Pack(job)
	}
	if f.NameSource != "derived" {
		status.Title = text.Line(f.Name)
	}
	return status
}

func (f sessionFile) state() session.State {
	switch {
	case f.State == "busy":
		return session.Working
	case f.State == "idle", f.State == "shell", f.showsPanel():
		return session.Idle
	case f.State == "waiting" && f.WaitingFor == "permission prompt":
		return session.Blocked
	case f.State == "waiting":
		return session.Waiting
	}
	return ""
}

// showsPanel reports whether the user has opened a panel. An old Claude says so even while its subagents work.
func (f sessionFile) showsPanel() bool { return f.State == "waiting" && f.WaitingFor == "dialog open" }

// sessionFileReader keeps the last good reading of a session file, which is rewritten in place.
type sessionFileReader struct {
	path  string
	stamp disk.Stamp
	// status is nil while there is no file.
	status *join.Status
	last   sessionFile
	// handedAt is when the file was first seen to name its parked job.
	handedAt time.Time
	// exited means that last is the process's last word.
	exited bool
}

// readLastWord reads, once, the file that a killed process leaves behind.
func (r *sessionFileReader) readLastWord(home string, p proc.Process) {
	if !r.exited {
		r.read(home, p)
	}
	r.exited = true
	r.status = nil
}

func (r *sessionFileReader) read(home string, p proc.Process) {
	r.path = SessionFilePath(home, p.PID)
	r.exited = false
	// "busy" and "idle" are equally long, so two writes in one clock tick share a stamp.
	if !r.stamp.Changed(r.path) && disk.Settled(r.stamp.Time()) {
		return
	}
	file, err := readSessionFile(home, p)
	if err == nil {
		if file.ParkedJob != r.last.ParkedJob {
			r.handedAt = r.stamp.Time()
		}
		r.status = new(file.status())
		r.last = file
	} else if errors.Is(err, fs.ErrNotExist) {
		r.status = nil
	}
}
