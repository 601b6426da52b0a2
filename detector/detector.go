// Package detector turns what an agent says, in hook payloads and transcript
// rows, into typed events. It does no I/O.
package detector

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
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

// ToolInput holds the arguments, across all tools, that say what a call is about.
type ToolInput struct {
	Command      string `json:"command"`
	FilePath     string `json:"file_path"`
	File         string `json:"filePath"`
	Path         string `json:"path"`
	Pattern      string `json:"pattern"`
	URL          string `json:"url"`
	Query        string `json:"query"`
	Description  string `json:"description"`
	Title        string `json:"title"`
	Tool         string `json:"tool"`
	TaskName     string `json:"task_name"`
	SubagentType string `json:"subagent_type"`
	Script       string `json:"script"`
	Resume       string `json:"resumeFromRunId"`
	Questions    []struct {
		Question string `json:"question"`
	} `json:"questions"`
}

// Preview describes a call in a line, with paths relative to dir.
func (in ToolInput) Preview(tool, dir string) string {
	if parts := strings.SplitN(tool, "__", 3); len(parts) == 3 && parts[0] == "mcp" {
		tool = parts[2]
	}
	return board.Text(tool + " " + in.subject(dir))
}

func (in ToolInput) subject(dir string) string {
	if len(in.Questions) > 0 {
		return in.Questions[0].Question
	}
	relative := func(path string) string {
		if dir == "" {
			return path
		}
		return strings.TrimPrefix(path, dir+"/")
	}
	return cmp.Or(in.Command, relative(cmp.Or(in.FilePath, in.File)), in.Pattern, relative(in.Path), in.URL, in.Query, in.Description, in.Title, in.TaskName)
}

// permission describes a call that waits for approval.
func (in ToolInput) permission(tool, dir string) string {
	return board.Text("Allow: " + cmp.Or(in.Command, in.Preview(tool, dir)))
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
