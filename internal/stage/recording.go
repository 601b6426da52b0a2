package stage

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"muster/internal/board"
)

// Line is a line of a recording of a real agent; testdata/README.md has the format.
type Line struct {
	T       int64           `json:"t"`
	Kind    string          `json:"kind"`
	Pane    json.RawMessage `json:"pane,omitempty"`
	Process string          `json:"process,omitempty"`
	Payload json.RawMessage `json:"payload,omitempty"`
	Route   json.RawMessage `json:"route,omitempty"`
	Path    string          `json:"path,omitempty"`
	Data    string          `json:"data,omitempty"`
	Target  string          `json:"target,omitempty"`

	Note      string            `json:"note,omitempty"`
	Titles    map[string]string `json:"titles,omitempty"`
	Subagents []TrueAgent       `json:"subagents,omitempty"`
	Workflows []TrueRun         `json:"workflows,omitempty"`
}

// TrueRun is a run as it really stood.
type TrueRun struct {
	RunID  string      `json:"runId"`
	Name   string      `json:"name"`
	State  board.State `json:"state"`
	Pane   string      `json:"pane,omitempty"`
	Phases []string    `json:"phases"`
	Agents []TrueAgent `json:"agents"`
}

// TrueAgent is an agent as it really stood. What no observer could know is left out.
type TrueAgent struct {
	Label   *string `json:"label,omitempty"`
	Phase   *string `json:"phase,omitempty"`
	State   string  `json:"state"`
	Attempt int     `json:"attempt,omitempty"`
}

// PaneName returns the pane of a hook or an exit.
func (l Line) PaneName() (name string) {
	_ = json.Unmarshal(l.Pane, &name) // A truth line has none.
	return name
}

// States returns a truth line's state for each pane.
func (l Line) States() (states map[string]string) {
	_ = json.Unmarshal(l.Pane, &states) // Other lines have none.
	return states
}

// Recordings lists a provider's recordings, given the path of testdata.
func Recordings(testdata string, provider board.Provider) []string {
	paths, _ := filepath.Glob(filepath.Join(testdata, "recordings", string(provider), "*.jsonl"))
	return paths
}

// Play yields a recording's lines with their places and times moved onto the stage.
func (s *Stage) Play(path string, each func(Line)) {
	text := strings.NewReplacer("${HOME}", s.Home, "${REPO}", s.Repo, "/-repo", "/"+strings.ReplaceAll(s.Repo, "/", "-")).Replace(s.Read(path))
	stamp := regexp.MustCompile(`:1[78]\d{11}\b|20\d\d-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z`)
	millis := func(stamp string) int64 {
		if at, err := time.Parse(time.RFC3339, stamp); err == nil {
			return at.UnixMilli()
		}
		n, _ := strconv.ParseInt(stamp[1:], 10, 64)
		return n
	}
	var lines []Line
	var epoch int64
	for raw := range strings.Lines(text) {
		var l Line
		s.Check(json.Unmarshal([]byte(raw), &l))
		for _, found := range stamp.FindAllString(l.Data, -1) {
			epoch = max(epoch, millis(found)-l.T)
		}
		lines = append(lines, l)
	}
	var recorded []int64
	var played []time.Time
	for _, l := range lines {
		recorded, played = append(recorded, epoch+l.T), append(played, time.Now().UTC())
		l.Data = stamp.ReplaceAllStringFunc(l.Data, func(found string) string {
			i, _ := slices.BinarySearch(recorded, millis(found))
			at := played[min(i, len(played)-1)]
			if found[0] == ':' {
				return ":" + strconv.FormatInt(at.UnixMilli(), 10)
			}
			return at.Format(time.RFC3339Nano)
		})
		each(l)
	}
}

// File carries out a line that changes a file.
func (s *Stage) File(l Line) {
	switch l.Kind {
	case "write":
		s.Write(l.Path, l.Data)
	case "append":
		s.Append(l.Path, l.Data)
	case "remove":
		s.Check(os.Remove(l.Path))
	case "symlink":
		s.Check(os.MkdirAll(filepath.Dir(l.Path), 0o700))
		s.Check(os.Symlink(l.Target, l.Path))
	}
}

// Accepts reports whether a truth's "a|b" allows a state.
func Accepts(truth string, state board.State) bool {
	return slices.Contains(strings.Split(truth, "|"), string(state))
}

// RowDiffers compares a Codex or opencode session, or nil for none, with a truth line.
func RowDiffers(truth Line, pane string, row *board.Session, heard bool) string {
	want := truth.States()[pane]
	switch {
	case row == nil && (want == string(board.Exited) || !heard):
		return ""
	case row == nil || !Accepts(want, row.State):
		return fmt.Sprintf("%s: want pane %s %s, got %+v", truth.Note, pane, want, row)
	}
	if fault := AgentsDiffer(truth.Subagents, row.Subagents); fault != "" {
		return truth.Note + ": " + fault
	}
	return ""
}

// AgentsDiffer pairs true agents with shown ones, and complains of any left over.
func AgentsDiffer(truth []TrueAgent, shown []*board.Agent) string {
	left := slices.Clone(shown)
	for _, want := range truth {
		i := slices.IndexFunc(left, func(a *board.Agent) bool {
			return Accepts(want.State, a.State) && (want.Label == nil || *want.Label == a.Label) &&
				(want.Phase == nil || *want.Phase == a.Phase) && (want.Attempt == 0 || want.Attempt == a.Attempt)
		})
		if i < 0 {
			text, _ := json.Marshal(want)
			return fmt.Sprintf("no agent %s", text)
		}
		left = slices.Delete(left, i, i+1)
	}
	if len(left) > 0 {
		return "an extra agent " + left[0].Label
	}
	return ""
}
