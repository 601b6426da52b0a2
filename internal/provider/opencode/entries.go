package opencode

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"muster/internal/board"
	"muster/internal/lenient"
	"muster/internal/provider"
	"muster/internal/text"
	"muster/internal/toolcall"
	"muster/internal/transcript"
)

// The plugin puts cutMark where it has shortened a text.
const cutMark = "[… cut by muster's plugin …]"

// Report implements Spec.Report. opencode keeps its conversations in a database.
func (Provider) Report(payload []byte) map[string][]transcript.Entry {
	batch := []json.RawMessage{payload}
	if bytes.HasPrefix(bytes.TrimSpace(payload), []byte("[")) {
		batch, _ = lenient.Decode[[]json.RawMessage](payload)
	}
	byThread := map[string][]transcript.Entry{}
	for _, raw := range batch {
		event, _ := lenient.Decode[pluginEvent](raw)
		d := cmp.Or(event.Properties, event.Data, &eventData{})
		thread := lenient.ID(cmp.Or(d.Session, d.Form.Session, d.Part.Session))
		for _, e := range d.entries(event.Type) {
			if e.Kind == transcript.Called {
				e.Args = worthKeeping(e.Args, event.Dir)
			}
			byThread[thread] = append(byThread[thread], e)
		}
	}
	delete(byThread, "")
	return byThread
}

// worthKeeping keeps a command whole, since the user may be asked about it.
// Other arguments can hold whole files, and only their gist is shown.
func worthKeeping(args json.RawMessage, dir string) json.RawMessage {
	if in, _ := lenient.Decode[toolcall.Input](args); in.Command != "" && !wasCut(in.Command) {
		return json.RawMessage(`{"command":` + provider.Quote(in.Command) + `}`)
	}
	return json.RawMessage(`{"description":` + provider.Quote(text.ShortBody(toolcall.Argument(args, dir))) + `}`)
}

func (d *eventData) entries(kind string) []transcript.Entry {
	var e transcript.Entry
	switch kind {
	case "message.part.updated":
		return d.Part.entries()
	case "session.tool.called":
		return called(transcript.Entry{ID: d.ID, Tool: d.Name, Args: d.Input})
	case "session.inbox.enqueued":
		if d.Item.Type != "user" {
			return nil
		}
		e = transcript.Entry{Kind: transcript.Prompted, Text: d.Item.Payload.Text}
	case "session.text.ended":
		e = transcript.Entry{Kind: transcript.Said, Text: d.Text}
	case "session.tool.success", "session.tool.failed":
		e = transcript.Entry{Kind: transcript.Returned, ID: d.ID, Failed: kind == "session.tool.failed", Text: d.Error.whole()}
	case "session.idle", "session.execution.succeeded", "session.execution.interrupted":
		e = transcript.Entry{Kind: transcript.Ended}
	case "session.error", "session.execution.failed":
		e = transcript.Entry{Kind: transcript.Ended, Failed: d.Error.Name != "MessageAbortedError", Text: d.Error.whole()}
	case "permission.asked":
		texts := d.permissionTexts()
		request := &board.OpenRequest{Tool: d.tool(), Text: strings.Join(texts, "\n"), Partial: slices.ContainsFunc(texts, wasCut)}
		e = transcript.Entry{Kind: transcript.Asked, ID: d.ID, Call: d.Source.ID, Request: request}
	case "question.asked", "form.created":
		request := &board.OpenRequest{Questions: d.questions()}
		request.Partial = slices.ContainsFunc(request.Questions, func(q board.Question) bool { return wasCut(q.Text) })
		e = transcript.Entry{Kind: transcript.Asked, ID: cmp.Or(d.Form.ID, d.ID), Request: request}
	default:
		return nil
	}
	return []transcript.Entry{e}
}

func (p messagePart) entries() []transcript.Entry {
	switch {
	case p.Type == "text" && p.Time != nil:
		return []transcript.Entry{{Kind: transcript.Said, Text: p.Text}}
	case p.Type == "text" && !p.Synthetic && !p.Ignored:
		return []transcript.Entry{{Kind: transcript.Prompted, Text: p.Text}}
	case p.Type != "tool" || p.State.Status == "pending":
		return nil
	}
	id := cmp.Or(p.Call, p.ID)
	found := called(transcript.Entry{ID: id, At: p.State.Time.Start.Time, Tool: p.Tool, Args: p.State.Input})
	if p.State.Status == "running" {
		return found
	}
	failed := p.State.Status == "error"
	returned := transcript.Entry{Kind: transcript.Returned, ID: id, At: p.State.Time.End.Time, Failed: failed, Text: p.State.Error}
	return append(found, returned)
}

func called(e transcript.Entry) []transcript.Entry {
	e.Kind = transcript.Called
	if e.Tool == "todowrite" {
		return []transcript.Entry{e, transcript.List(e.Args)}
	}
	return []transcript.Entry{e}
}

func wasCut(text string) bool {
	return strings.Contains(text, cutMark)
}

// OutputFormat implements Spec.OutputFormat.
func (Provider) OutputFormat() transcript.Format { return transcript.Format{Entries: outputEntries} }

func outputEntries(text []byte) []transcript.Entry {
	line, _ := lenient.Decode[struct {
		Type  string
		Part  messagePart
		Error failure
	}](text)
	switch line.Type {
	case "error":
		return []transcript.Entry{{Kind: transcript.Ended, Failed: true, Text: line.Error.whole()}}
	case "text":
		return []transcript.Entry{{Kind: transcript.Said, Text: line.Part.Text}}
	}
	return line.Part.entries()
}
