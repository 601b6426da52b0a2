package codex

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"muster/internal/toolcall"
	"muster/internal/transcript"
)

const (
	// patchTool is Codex's tool for edits, and editTool what muster calls it.
	patchTool = "apply_patch"
	editTool  = "Edit"
	// patchStart opens that tool's input.
	patchStart = "*** Begin Patch"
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

// parsePatch reads the input of patchTool, and shortens the paths in dir.
func parsePatch(patch, dir string) (changes []change) {
	var diff strings.Builder
	finish := func() {
		if len(changes) > 0 {
			changes[len(changes)-1].Diff = diff.String()
		}
		diff.Reset()
	}
	for line := range strings.Lines(patch) {
		heading, isHeading := strings.CutPrefix(line, "*** ")
		verb, path, _ := strings.Cut(strings.TrimSpace(heading), ": ")
		kind, beginsFile := strings.CutSuffix(verb, " File")
		switch {
		case isHeading && beginsFile:
			finish()
			c := change{Path: toolcall.Relative(path, dir)}
			c.Kind.Type = strings.ToLower(kind)
			changes = append(changes, c)
		case len(changes) == 0:
		case isHeading && verb == "Move to":
			changes[len(changes)-1].Kind.MoveTo = toolcall.Relative(path, dir)
		case isHeading:
		case changes[len(changes)-1].Kind.Type == "add":
			diff.WriteString(strings.TrimPrefix(line, "+"))
		default:
			diff.WriteString(line)
		}
	}
	finish()
	return changes
}

// outline names an edit's files and counts their lines, as "a.go +2 -1, b.go deleted".
func outline(changes []change) string {
	var files []string
	for _, c := range changes {
		counts := map[byte]int{}
		for line := range strings.Lines(c.Diff) {
			counts[c.mark(line)[0]]++
		}
		file := oneLine(c.Path)
		if c.Kind.MoveTo != "" {
			file += " to " + oneLine(c.Kind.MoveTo)
		}
		if c.Kind.Type == "delete" {
			file += " deleted"
		}
		for _, sign := range []byte("+-") {
			if counts[sign] > 0 {
				file += fmt.Sprintf(" %c%d", sign, counts[sign])
			}
		}
		files = append(files, file)
	}
	return strings.Join(files, ", ")
}

// patchCall is a call of patchTool, with its files and lines in place of the patch.
func patchCall(id, patch, dir string) transcript.Entry {
	changes := parsePatch(patch, dir)
	diff, _ := diffOf(changes)
	args, _ := json.Marshal(map[string]string{"file_path": outline(changes), "diff": diff}) // Strings always encode.
	return transcript.Entry{Kind: transcript.Called, ID: id, Tool: editTool, Args: args}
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
