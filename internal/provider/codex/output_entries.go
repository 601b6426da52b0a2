package codex

import (
	"cmp"
	"encoding/json"
	"strings"

	"muster/internal/lenient"
	"muster/internal/provider"
	"muster/internal/transcript"
)

// OutputFormat implements Spec.OutputFormat.
func (Provider) OutputFormat() transcript.Format { return transcript.Format{Entries: outputEntries} }

func outputEntries(text []byte) []transcript.Entry {
	line, _ := lenient.Decode[outputLine](text)
	item := line.Item
	called := transcript.Entry{Kind: transcript.Called, ID: item.ID}
	switch {
	case line.Type == "turn.completed", line.Type == "turn.failed":
		return []transcript.Entry{{Kind: transcript.Ended, Failed: line.Type == "turn.failed", Text: wholeError(line.Error.Message)}}
	case item.Type == "agent_message":
		return []transcript.Entry{{Kind: transcript.Said, Text: item.Text}}
	case item.Type == "command_execution":
		called.Tool = "Bash"
		called.Args = json.RawMessage(provider.Quote(shellScript(item.Command)))
	case item.Type == "file_change":
		var paths []string
		for _, change := range item.Changes {
			paths = append(paths, change.Path)
		}
		called.Tool = "Edit"
		called.Args = json.RawMessage(provider.Quote(strings.Join(paths, " ")))
	case item.Tool != "":
		called.Tool = item.Tool
		called.Args = item.Arguments
	default:
		return nil
	}
	if line.Type != "item.completed" {
		return []transcript.Entry{called}
	}
	returned := transcript.Entry{Kind: transcript.Returned, ID: item.ID, Failed: item.Status == "failed" || item.Status == "declined"}
	returned.Text = cmp.Or(item.Error.Message, item.Output, item.Status)
	if item.ExitCode != nil {
		returned.Text = exitText(*item.ExitCode, item.Output)
	}
	return []transcript.Entry{called, returned}
}
