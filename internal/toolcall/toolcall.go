// Package toolcall describes an agent's tool call in a line. Agents name their
// tools differently, but draw their arguments from the same few names.
package toolcall

import (
	"cmp"
	"strings"

	"muster/internal/board"
)

// Input holds the arguments, across all tools, that say what a call is about.
type Input struct {
	Command     string `json:"command"`
	FilePath    string `json:"file_path"`
	File        string `json:"filePath"`
	Path        string `json:"path"`
	Pattern     string `json:"pattern"`
	URL         string `json:"url"`
	Query       string `json:"query"`
	Description string `json:"description"`
	Title       string `json:"title"`
	Tool        string `json:"tool"`
	TaskName    string `json:"task_name"`
	Questions   []struct {
		Question string `json:"question"`
	} `json:"questions"`
}

// Preview describes a call, with paths relative to dir.
func (in Input) Preview(tool, dir string) string {
	if parts := strings.SplitN(tool, "__", 3); len(parts) == 3 && parts[0] == "mcp" {
		tool = parts[2]
	}
	return board.Text(tool + " " + in.Subject(dir))
}

// Subject returns the argument that says most about the call, uncut.
func (in Input) Subject(dir string) string {
	if len(in.Questions) > 0 {
		return in.Questions[0].Question
	}
	file := relative(cmp.Or(in.FilePath, in.File), dir)
	return cmp.Or(in.Command, file, in.Pattern, relative(in.Path, dir), in.URL, in.Query, in.Description, in.Title, in.TaskName)
}

// Permission describes a call that waits for approval.
func (in Input) Permission(tool, dir string) string {
	return board.Text("Allow: " + cmp.Or(in.Command, in.Preview(tool, dir)))
}

func relative(path, dir string) string {
	if dir == "" {
		return path
	}
	return strings.TrimPrefix(path, dir+"/")
}
