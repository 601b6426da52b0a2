package claude

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	format "muster/detector/claude"
	"muster/internal/lenient"
	"muster/internal/session"
	"muster/internal/transcript"
)

func mayHold(line []byte, kind transcript.Kind) bool {
	if kind == transcript.Listed {
		return bytes.Contains(line, []byte("TodoWrite"))
	}
	isUsers := !bytes.Contains(line, []byte(`tool_result"`)) && bytes.Contains(line, []byte(`user"`))
	return isUsers || bytes.Contains(line, []byte(`"queued_command"`))
}

func entries(line []byte) []transcript.Entry {
	row, _ := lenient.Decode[format.Row](line)
	var found []transcript.Entry
	switch {
	case row.Subagent != "":
	case row.Type == "result":
		text := cmp.Or(strings.Join(row.Errors, "\n"), row.Result)
		found = []transcript.Entry{{Kind: transcript.Ended, Failed: row.IsError, Text: text}}
	case row.Type == "assistant" && row.APIError:
		found = []transcript.Entry{{Kind: transcript.Ended, Failed: true, Text: row.Message.Content.Words()}}
	case row.Type == "assistant":
		found = assistantEntries(row)
	case row.Type == "user":
		found = userEntries(row)
	case row.Attachment.Type == "queued_command":
		found = joinedEntries(row)
	}
	for i := range found {
		found[i].At = row.At.Time
		found[i].Dir = row.Dir
	}
	return found
}

func assistantEntries(r format.Row) (found []transcript.Entry) {
	if text := r.Message.Content.Words(); text != "" {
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

func userEntries(r format.Row) (found []transcript.Entry) {
	for _, b := range r.Message.Content {
		if b.Type != "tool_result" {
			continue
		}
		e := transcript.Entry{Kind: transcript.Returned, ID: b.Call, Failed: b.IsError}
		if b.IsError {
			content, _ := lenient.Decode[format.Content](b.Content)
			e.Text = cmp.Or(tagged(content.Words(), "tool_use_error"), content.Words())
		}
		found = append(found, e)
	}
	text := r.Message.Content.Words()
	if r.End() == session.Stopped {
		return append(found, transcript.Entry{Kind: transcript.Ended})
	}
	if prompt := promptIn(text); prompt != "" && found == nil && !r.Meta && !r.Summary {
		return []transcript.Entry{{Kind: transcript.Prompted, Text: prompt}}
	}
	return found
}

// joinedEntries returns the words that a person typed into a running turn. Claude queues its own notices in the same way.
func joinedEntries(r format.Row) []transcript.Entry {
	queued := r.Attachment
	words := promptIn(queued.Prompt.Words())
	if words == "" || cmp.Or(queued.CommandMode, "prompt") != "prompt" || cmp.Or(queued.Origin.Kind, "human") != "human" {
		return nil
	}
	return []transcript.Entry{{Kind: transcript.Joined, Text: words}}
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
