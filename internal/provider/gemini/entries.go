package gemini

import (
	"bytes"
	"cmp"
	"encoding/json"

	"muster/internal/lenient"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/transcript"
)

// Transcript implements Spec.Transcript.
func (Provider) Transcript(c provider.Conversation) transcript.Source {
	entries := func(line []byte) []transcript.Entry {
		m, _ := lenient.Decode[message](line)
		return m.entries(c.Record.Dir)
	}
	source := transcript.Source{Format: transcript.Format{Entries: entries, MayHold: mayHold}}
	if c.Agent == "" {
		source.Paths = []string{leadPath(c.Record)}
		return source
	}
	paths := map[string]string{}
	findChildPaths(c.Record, paths)
	source.Paths = []string{paths[c.Agent]}
	return source
}

func mayHold(line []byte, kind transcript.Kind) bool {
	if kind == transcript.Listed {
		return bytes.Contains(line, []byte(todoTool))
	}
	return bytes.Contains(line, []byte(`"user"`))
}

func (m message) entries(dir string) []transcript.Entry {
	if m.isPrompt() {
		return []transcript.Entry{{Kind: transcript.Prompted, At: m.At.Time, Text: string(cmp.Or(m.Typed, m.Content))}}
	}
	if end := m.ending(); end.state != "" {
		failed := end.state == session.Failed
		return []transcript.Entry{{Kind: transcript.Ended, At: m.At.Time, Failed: failed, Text: plainError(string(m.Content))}}
	}
	if m.Type != "gemini" {
		return nil
	}
	var entries []transcript.Entry
	if m.Content != "" {
		entries = append(entries, transcript.Entry{Kind: transcript.Said, At: m.At.Time, Text: string(m.Content)})
	}
	for _, call := range m.ToolCalls {
		entries = append(entries, m.callEntries(call, dir)...)
	}
	return entries
}

func (m message) callEntries(call recordedCall, dir string) []transcript.Entry {
	if call.Name == resultTool {
		args, _ := lenient.Decode[struct{ Result json.RawMessage }](call.Args)
		result := plainResult(call.Args)
		if args.Result != nil {
			result = plainResult(args.Result)
		}
		return []transcript.Entry{{Kind: transcript.Said, At: m.At.Time, Text: result}}
	}
	tool := shortName(call.Name)
	entries := []transcript.Entry{{Kind: transcript.Called, At: m.At.Time, ID: call.ID, Tool: tool, Args: call.Args, Dir: dir}}
	if call.ended() {
		failure, failed := call.failure()
		end := transcript.Entry{Kind: transcript.Returned, At: call.At.Time, ID: call.ID, Failed: failed, Text: failure}
		entries = append(entries, end)
	}
	if call.Name == todoTool && call.Status == "success" {
		entries = append(entries, todoList(call.Args))
	}
	return entries
}

func todoList(args json.RawMessage) transcript.Entry {
	list, _ := lenient.Decode[struct {
		Todos []struct{ Description, Status string }
	}](args)
	e := transcript.Entry{Kind: transcript.Listed}
	for _, todo := range list.Todos {
		e.Todos = append(e.Todos, transcript.Todo(todo.Description, todo.Status))
	}
	return e
}
