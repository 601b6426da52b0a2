package pi

import (
	"cmp"
	"path/filepath"
	"time"

	format "muster/detector/pi"
	"muster/internal/disk"
	"muster/internal/join"
	"muster/internal/lenient"
	"muster/internal/session"
	"muster/internal/text"
)

// maxSubagentStatus is far above the few kilobytes of one child's status file.
const maxSubagentStatus = 4 << 20

// noticeDelay is how long after a child's ending its lead may begin a turn on the result. The row must not read done between the two.
const noticeDelay = 2 * time.Second

// subagentStatus follows the status file of a background subagent, which fires no event between its start and its end.
type subagentStatus struct {
	stamp    disk.Stamp
	activity join.Activity
}

func subagentStatusPath(runDir string) string { return filepath.Join(runDir, "status.json") }

// read takes a child that has exited without writing its ending for stopped.
func (s *subagentStatus) read(path string, exited bool) join.Activity {
	if s.stamp.Changed(path) {
		s.parse(path)
	}
	seen := s.activity
	if exited && seen.End == "" {
		seen.End, seen.Final = session.Stopped, true
	}
	if seen.Final && time.Since(s.stamp.Time()).Abs() < noticeDelay {
		seen.End, seen.Final = "", false
	}
	return seen
}

// parse keeps the last good view of a file that is missing or half written.
func (s *subagentStatus) parse(path string) {
	type step struct {
		subagentProgress
		Model  string  `json:"model"`
		Error  string  `json:"error"`
		Window float64 `json:"contextLimit"`
		Tokens struct {
			Context float64 `json:"window"`
		} `json:"tokens"`
	}
	type status struct {
		State string       `json:"state"`
		At    lenient.Time `json:"lastUpdate"`
		Steps []step       `json:"steps"`
	}
	data, _ := disk.ReadFile(path, maxSubagentStatus)
	file, err := lenient.Decode[status](data)
	if err != nil {
		return
	}
	end := subagentEnd(file.State)
	s.activity = join.Activity{End: end, Final: end != "", UpdatedAt: file.At.Time}
	if len(file.Steps) > 0 {
		only := file.Steps[0]
		s.activity.Model = format.Model(only.Model)
		s.activity.Preview = cmp.Or(text.Excerpt(only.Error), only.preview())
		s.activity.Context = session.Context{Tokens: count(only.Tokens.Context), Window: count(only.Window)}
	}
}
