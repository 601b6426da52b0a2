// Package toolcall describes an agent's tool call, in a line or (Request) in full. Agents name their
// tools differently, but draw their arguments from the same few names.
package toolcall

import (
	"cmp"
	"encoding/json"
	"strings"

	"muster/internal/lenient"
	"muster/internal/text"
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
	Plan        string `json:"plan"`
	Questions   []struct {
		Question string `json:"question"`
	} `json:"questions"`
}

// Preview describes a call, with paths relative to dir.
func (in Input) Preview(tool, dir string) string {
	switch {
	case in.isPlan(tool):
		return text.Line("Plan: " + text.Prose(headline(in.Plan)))
	case len(in.Questions) > 0 && !belongsToServer(tool):
		return text.Prose("Question: " + in.Subject(dir))
	}
	return text.Excerpt(withoutServer(tool) + " " + in.Subject(dir))
}

// Subject returns the argument that says most about the call, uncut.
func (in Input) Subject(dir string) string {
	if len(in.Questions) > 0 {
		return in.Questions[0].Question
	}
	file := Relative(cmp.Or(in.FilePath, in.File), dir)
	return cmp.Or(in.Command, file, in.Pattern, Relative(in.Path, dir), in.URL, in.Query, in.Description, in.Title, in.TaskName)
}

// Permission describes a call that waits for approval.
func (in Input) Permission(tool, dir string) string {
	if in.isPlan(tool) {
		return in.Preview(tool, dir)
	}
	return text.Excerpt("Allow: " + cmp.Or(in.Command, in.Preview(tool, dir)))
}

// isPlan leaves out a server's tool, whose "plan" can be anything, and whose name the user must see to approve it.
func (in Input) isPlan(tool string) bool {
	return in.Plan != "" && in.Command == "" && !belongsToServer(tool)
}

// Name returns a tool's name for a list of calls, without the server that it belongs to.
func Name(tool string) string {
	return cmp.Or(text.Line(withoutServer(tool)), "tool")
}

// Argument returns the argument that says most about a call, or else all of them.
func Argument(args json.RawMessage, dir string) string {
	in, _ := lenient.Decode[Input](args)
	if subject := cmp.Or(in.Subject(dir), headline(in.Plan)); subject != "" || string(args) == "{}" {
		return subject
	}
	return plainly(args)
}

// Summarises reports whether summary is what a record says of a request for this call.
func Summarises(summary, tool string, args json.RawMessage, dir string) bool {
	in, _ := lenient.Decode[Input](args)
	// A teammate's request names only the tool.
	onlyTool := Input{}.Permission(tool, dir)
	return summary == in.Permission(tool, dir) || summary == onlyTool || len(in.Questions) > 0 && summary == text.Prose(in.Subject(dir))
}

// belongsToServer reports whether a tool is an MCP server's, which can mean anything by any argument.
func belongsToServer(tool string) bool { return strings.HasPrefix(tool, "mcp__") }

func withoutServer(tool string) string {
	if parts := strings.SplitN(tool, "__", 3); len(parts) == 3 && belongsToServer(tool) {
		return parts[2]
	}
	return tool
}

// headline returns the first heading of some Markdown, or else the text itself.
func headline(markdown string) string {
	inCode := false
	for line := range strings.Lines(markdown) {
		if strings.HasPrefix(strings.TrimSpace(line), "```") {
			inCode = !inCode
		}
		marks, title, _ := strings.Cut(line, " ")
		if !inCode && marks != "" && strings.Trim(marks, "#") == "" {
			return strings.TrimPrefix(title, "Plan: ")
		}
	}
	return markdown
}

// Relative shortens a path that lies in dir.
func Relative(path, dir string) string {
	if dir == "" {
		return path
	}
	return strings.TrimPrefix(path, dir+"/")
}
