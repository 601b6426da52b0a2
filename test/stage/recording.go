package stage

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"muster/internal/session"
)

// Line is a line of a recording of a real agent; testdata/README.md has the format.
type Line struct {
	T       int64             `json:"t"`
	Kind    string            `json:"kind"`
	Pane    json.RawMessage   `json:"pane,omitempty"`
	Process string            `json:"process,omitempty"`
	Argv    []string          `json:"argv,omitempty"`
	Payload json.RawMessage   `json:"payload,omitempty"`
	Route   json.RawMessage   `json:"route,omitempty"`
	Context json.RawMessage   `json:"ctx,omitempty"`
	Bus     string            `json:"bus,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	Path    string            `json:"path,omitempty"`
	Data    string            `json:"data,omitempty"`
	Target  string            `json:"target,omitempty"`

	Note      string            `json:"note,omitempty"`
	Titles    map[string]string `json:"titles,omitempty"`
	Screens   map[string]string `json:"screens,omitempty"`
	Subagents []TrueAgent       `json:"subagents,omitempty"`
	Workflows []TrueRun         `json:"workflows,omitempty"`
	// Never are states that no row may have had since the last truth line, and Says is part of the session's preview.
	Never []session.State `json:"never,omitempty"`
	Says  string          `json:"says,omitempty"`
	// WithoutHooks replaces the fields that only a hook can tell.
	WithoutHooks json.RawMessage `json:"without_hooks,omitempty"`
	// Rows are all the sessions that have not exited, and Count is how many there are.
	Rows  []TrueRow `json:"rows,omitzero"`
	Count *int      `json:"count,omitempty"`
}

// TrueRow is a session as it really stood. Either field may offer several values, and an empty Pane is none.
type TrueRow struct {
	State string `json:"state"`
	Pane  string `json:"pane"`
}

// TrueRun is a run as it really stood.
type TrueRun struct {
	RunID  string      `json:"runId"`
	Name   string      `json:"name"`
	State  string      `json:"state"`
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
	// Parent is the label of the subagent that started it, and Pane the name of its own pane.
	Parent string `json:"parent,omitempty"`
	Pane   string `json:"pane,omitempty"`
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

// Recordings lists a provider's recordings, given the path of testdata. It fails the test if there are none.
func Recordings(t testing.TB, testdata string, provider session.Provider) []string {
	dir := filepath.Join(testdata, "recordings", string(provider))
	paths, _ := filepath.Glob(dir + "/*.jsonl")
	if len(paths) == 0 {
		t.Fatalf("no recordings in %s", dir)
	}
	return paths
}

// Payloads returns those of a recording's hooks, with their places made absolute but nowhere real.
func Payloads(t testing.TB, path string) []json.RawMessage {
	var payloads []json.RawMessage
	for _, l := range readRecording(t, path, "/no/home", "/no/repo") {
		if l.Kind == "hook" {
			payloads = append(payloads, l.Payload)
		}
	}
	return payloads
}

func readRecording(t testing.TB, path, home, repo string) []Line {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	places := strings.NewReplacer("${HOME}", home, "${REPO}", repo, "/-repo", "/"+strings.ReplaceAll(repo, "/", "-"))
	var lines []Line
	for raw := range strings.Lines(places.Replace(string(text))) {
		var l Line
		if err := json.Unmarshal([]byte(raw), &l); err != nil {
			t.Fatalf("%s, line %d: %v", path, len(lines)+1, err)
		}
		lines = append(lines, l)
	}
	return lines
}

// stampPattern matches a time in an agent's file: milliseconds after a colon, or RFC 3339.
const stampPattern = `:1[78]\d{11}\b|20\d\d-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z`

func stampMillis(stamp string) int64 {
	if at, err := time.Parse(time.RFC3339, stamp); err == nil {
		return at.UnixMilli()
	}
	millis, _ := strconv.ParseInt(stamp[1:], 10, 64)
	return millis
}

// eachLine yields a recording's lines with their places moved onto the stage.
// A time in a file becomes the time at which the first line recorded after it was played.
func (s *Stage) eachLine(path string, each func(Line)) {
	lines := readRecording(s.T, path, s.Home, s.Repo)
	stamps := regexp.MustCompile(stampPattern)
	// No file names a time later than its writing, which tells when the recording began.
	var began int64
	for _, l := range lines {
		for _, stamp := range stamps.FindAllString(l.Data, -1) {
			began = max(began, stampMillis(stamp)-l.T)
		}
	}
	var recorded []int64
	var played []time.Time
	for _, l := range lines {
		recorded = append(recorded, began+l.T)
		played = append(played, time.Now().UTC())
		l.Data = stamps.ReplaceAllStringFunc(l.Data, func(stamp string) string {
			i, _ := slices.BinarySearch(recorded, stampMillis(stamp))
			at := played[min(i, len(played)-1)]
			if stamp[0] == ':' {
				return ":" + strconv.FormatInt(at.UnixMilli(), 10)
			}
			return at.Format(time.RFC3339Nano)
		})
		each(l)
	}
}

func (s *Stage) changeFile(l Line) {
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
	default:
		s.T.Fatalf("a recording has a line of the unknown kind %q", l.Kind)
	}
}
