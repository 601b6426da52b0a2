package claude

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"muster/internal/lenient"
	"muster/internal/transcript"
)

// wholeRow is a line of a transcript or of headless output, with nothing cut.
type wholeRow struct {
	Type     string       `json:"type"`
	At       lenient.Time `json:"timestamp"`
	Dir      string       `json:"cwd"`
	APIError bool         `json:"isApiErrorMessage"`
	Meta     bool         `json:"isMeta"`
	Summary  bool         `json:"isCompactSummary"`
	Message  struct {
		Content blocks `json:"content"`
	} `json:"message"`
	// The rest is the headless output's.
	Subagent string   `json:"parent_tool_use_id"`
	IsError  bool     `json:"is_error"`
	Result   string   `json:"result"`
	Errors   []string `json:"errors"`
}

type block struct {
	Type, Text, ID, Name string
	Input                json.RawMessage
	Call                 string `json:"tool_use_id"`
	IsError              bool   `json:"is_error"`
	Content              json.RawMessage
}

// blocks are written as a list, or as a string.
type blocks []block

func (b *blocks) UnmarshalJSON(data []byte) error {
	var text string
	if data[0] == '"' && json.Unmarshal(data, &text) == nil {
		*b = blocks{{Type: "text", Text: text}}
	} else {
		*b, _ = lenient.Decode[[]block](data)
	}
	return nil
}

// text joins the words of the blocks, apart from the reminders that Claude adds for the model.
func (b blocks) text() string {
	var parts []string
	for _, part := range b {
		if part.Type == "text" && !strings.HasPrefix(part.Text, "<system-reminder>") {
			parts = append(parts, part.Text)
		}
	}
	return strings.Join(parts, "\n\n")
}

func mayHold(line []byte, kind transcript.Kind) bool {
	if kind == transcript.Listed {
		return bytes.Contains(line, []byte("TodoWrite"))
	}
	return !bytes.Contains(line, []byte(`tool_result"`)) && bytes.Contains(line, []byte(`user"`))
}

func entries(line []byte) []transcript.Entry {
	row, _ := lenient.Decode[wholeRow](line)
	var found []transcript.Entry
	switch {
	case row.Subagent != "":
	case row.Type == "result":
		text := cmp.Or(strings.Join(row.Errors, "\n"), row.Result)
		found = []transcript.Entry{{Kind: transcript.Ended, Failed: row.IsError, Text: text}}
	case row.Type == "assistant" && row.APIError:
		found = []transcript.Entry{{Kind: transcript.Ended, Failed: true, Text: row.Message.Content.text()}}
	case row.Type == "assistant":
		found = row.assistantEntries()
	case row.Type == "user":
		found = row.userEntries()
	}
	for i := range found {
		found[i].At = row.At.Time
		found[i].Dir = row.Dir
	}
	return found
}

func (r wholeRow) assistantEntries() (found []transcript.Entry) {
	if text := r.Message.Content.text(); text != "" {
		found = append(found, transcript.Entry{Kind: transcript.Said, Text: text})
	}
	for _, b := range r.Message.Content {
		if b.Type != "tool_use" {
			continue
		}
		found = append(found, transcript.Entry{Kind: transcript.Called, ID: b.ID, Tool: b.Name, Args: b.Input})
		if b.Name == "TodoWrite" {
			found = append(found, transcript.List(b.Input))
		}
	}
	return found
}

func (r wholeRow) userEntries() (found []transcript.Entry) {
	for _, b := range r.Message.Content {
		if b.Type != "tool_result" {
			continue
		}
		e := transcript.Entry{Kind: transcript.Returned, ID: b.Call, Failed: b.IsError}
		if b.IsError {
			content, _ := lenient.Decode[blocks](b.Content)
			e.Text = cmp.Or(tagged(content.text(), "tool_use_error"), content.text())
		}
		found = append(found, e)
	}
	text := r.Message.Content.text()
	if strings.HasPrefix(text, "[Request interrupted by user") {
		return append(found, transcript.Entry{Kind: transcript.Ended})
	}
	if prompt := promptIn(text); prompt != "" && found == nil && !r.Meta && !r.Summary {
		return []transcript.Entry{{Kind: transcript.Prompted, Text: prompt}}
	}
	return found
}

// promptIn unwraps a prompt. It returns "" for what Claude writes in the user's name, and for a command that begins no turn.
func promptIn(text string) string {
	begins := func(prefix string) bool { return strings.HasPrefix(text, prefix) }
	own := []string{
		"<task-notification>", "<local-command-", "<command-name>", "<bash-", "[Workflow harness — user request]",
		"Another Claude session sent a message",
	}
	switch {
	case slices.ContainsFunc(own, begins):
		return ""
	case begins("<command-message>"):
		return strings.TrimSpace(tagged(text, "command-name") + " " + tagged(text, "command-args"))
	case begins("[Workflow harness"):
		// The task follows, with each line indented.
		_, task, _ := strings.Cut(text, "\n")
		return strings.ReplaceAll(strings.TrimPrefix(task, "  "), "\n  ", "\n")
	case begins("<teammate-message"):
		_, message, _ := strings.Cut(text, ">")
		return strings.TrimSuffix(strings.TrimSpace(message), "</teammate-message>")
	}
	return text
}
