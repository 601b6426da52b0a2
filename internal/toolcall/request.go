package toolcall

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"muster/internal/board"
	"muster/internal/lenient"
)

// Question is a question as the agents' tools write it.
type Question struct {
	Header, Question      string
	MultiSelect, Multiple bool
	Options               []board.Option
}

// Questions converts a tool's questions.
func Questions(asked []Question) []board.Question {
	var questions []board.Question
	for _, q := range asked {
		multiple := q.MultiSelect || q.Multiple
		questions = append(questions, board.Question{Header: q.Header, Text: q.Question, Multiple: multiple, Options: q.Options})
	}
	return questions
}

// Request returns all that a call asks of the user. Its texts are not yet harmless.
func Request(tool string, args json.RawMessage) board.OpenRequest {
	in, _ := lenient.Decode[Input](args)
	request := board.OpenRequest{Tool: tool}
	fields, err := lenient.Decode[map[string]json.RawMessage](args)
	switch {
	case err != nil:
		request.Text = plainly(args)
	case belongsToServer(tool):
		request.Text = listed(fields)
	case in.isPlan(tool):
		request.Plan = in.Plan
	case len(in.Questions) > 0:
		asked, _ := lenient.Decode[[]Question](fields["questions"])
		request.Questions = Questions(asked)
	default:
		request.Text = described(fields)
	}
	return request
}

// described puts a command or an edit first, as a person would read it, and every other argument after that.
func described(fields map[string]json.RawMessage) string {
	var parts []string
	take := func(prefix string, names ...string) {
		for _, name := range names {
			if value, has := fields[name]; has {
				parts = append(parts, prefix+strings.ReplaceAll(strings.TrimSuffix(plainly(value), "\n"), "\n", "\n"+prefix))
				delete(fields, name)
			}
		}
	}
	// These say nothing while they are off.
	for _, name := range []string{"replace_all", "replaceAll", "allow_multiple", "run_in_background", "dangerouslyDisableSandbox"} {
		if string(fields[name]) == "false" {
			delete(fields, name)
		}
	}
	take("", "command", "file_path", "filePath", "diff")
	for _, names := range [][2]string{{"old_string", "new_string"}, {"oldString", "newString"}} {
		if before, after := fields[names[0]], fields[names[1]]; before != nil && after != nil {
			parts = append(parts, changed(plainly(before), plainly(after))...)
			delete(fields, names[0])
			delete(fields, names[1])
		}
	}
	take("- ", "old_string", "oldString")
	take("+ ", "new_string", "newString", "content")
	if len(parts) > 0 && len(fields) > 0 {
		parts = append(parts, "")
	}
	if len(fields) > 0 {
		parts = append(parts, listed(fields))
	}
	return strings.Join(parts, "\n")
}

// changed returns a replacement as a diff, in which the lines that both texts start and end with are context.
func changed(before, after string) []string {
	gone, come := slices.Collect(strings.Lines(before)), slices.Collect(strings.Lines(after))
	head, tail := 0, 0
	for head < min(len(gone), len(come)) && gone[head] == come[head] {
		head++
	}
	for head+tail < min(len(gone), len(come)) && gone[len(gone)-1-tail] == come[len(come)-1-tail] {
		tail++
	}
	var diff []string
	add := func(mark string, lines []string) {
		for _, line := range lines {
			diff = append(diff, mark+strings.TrimSuffix(line, "\n"))
		}
	}
	add("  ", gone[:head])
	add("- ", gone[head:len(gone)-tail])
	add("+ ", come[head:len(come)-tail])
	add("  ", gone[len(gone)-tail:])
	return diff
}

func listed(fields map[string]json.RawMessage) string {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		lines = append(lines, name+": "+plainly(fields[name]))
	}
	return strings.Join(lines, "\n")
}

// plainly returns a string as its text, and any other value as JSON.
func plainly(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) == nil {
		return text
	}
	return string(value)
}
