package codex

import (
	"slices"
	"strconv"
	"strings"
)

// change is what an edit does to one file.
type change struct {
	Path string
	Kind struct {
		Type   string
		MoveTo string `json:"move_path"`
	}
	// Diff is the content of a file that is added or deleted, and the hunks of one that is updated.
	Diff string
}

// diffOf writes an edit for a person to read, and reports whether that is all of it.
func diffOf(changes []change) (text string, whole bool) {
	whole = len(changes) > 0
	var files []string
	for _, c := range changes {
		heading := c.Kind.Type + " " + oneLine(c.Path)
		if c.Kind.MoveTo != "" {
			heading += ", and move it to " + oneLine(c.Kind.MoveTo)
		}
		lines := []string{heading}
		for line := range strings.Lines(c.Diff) {
			lines = append(lines, c.mark(strings.TrimSuffix(line, "\n")))
		}
		files = append(files, strings.Join(lines, "\n"))
		whole = whole && c.Path != "" && slices.Contains([]string{"add", "delete", "update"}, c.Kind.Type)
	}
	return strings.Join(files, "\n\n"), whole
}

// mark begins a line with "+ ", "- " or two spaces, as every provider's edits do.
func (c change) mark(line string) string {
	switch {
	case c.Kind.Type == "add":
		return "+ " + line
	case c.Kind.Type == "delete":
		return "- " + line
	case strings.IndexAny(line, "+- ") == 0:
		return line[:1] + " " + line[1:]
	}
	return line
}

// oneLine keeps a file's name from passing for lines of the diff.
func oneLine(path string) string {
	if strings.Contains(path, "\n") {
		return strconv.Quote(path)
	}
	return path
}
