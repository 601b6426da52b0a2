package detector

import (
	"cmp"
	"strings"

	"muster/internal/board"
)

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
