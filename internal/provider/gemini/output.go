package gemini

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"muster/internal/lenient"
	"muster/internal/provider"
	"muster/internal/text"
	"muster/internal/transcript"
)

// outputLine is a line that `gemini -o stream-json` prints.
type outputLine struct {
	Type, Model       string
	Thread            string `json:"session_id"`
	Role, Content     string
	CallID            string `json:"tool_id"`
	Tool              string `json:"tool_name"`
	Parameters        json.RawMessage
	Status            string
	Severity, Message string
	Error             struct{ Type, Message string }
	Stats             struct {
		outputTokens
		Models map[string]outputTokens
	}
}

type outputTokens struct {
	Total int `json:"total_tokens"`
}

// ReadOutput implements provider.Child.
func (Provider) ReadOutput(p *provider.Output, content []byte) {
	line, _ := lenient.Decode[outputLine](content)
	switch line.Type {
	case "init":
		p.Thread = cmp.Or(p.Thread, lenient.ID(line.Thread))
		// Under "auto", Gemini has yet to choose.
		if !strings.HasPrefix(line.Model, "auto") {
			p.Model = cmp.Or(text.Line(line.Model), p.Model)
		}
	case "message":
		if line.Role == "assistant" {
			readPiece(p, line.Content)
		}
	case "tool_use":
		input, _ := lenient.Decode[arguments](line.Parameters)
		p.Answer = ""
		p.Begin(line.CallID, input.preview(line.Tool, p.Dir))
	case "tool_result":
		call := p.End(line.CallID)
		if line.wasDenied() {
			p.Deny(call)
		}
	case "error":
		// Gemini reports success after it has broken off a loop.
		if line.Severity == "error" || strings.HasPrefix(line.Message, "Loop detected") {
			p.Failure = text.Line(line.Message)
		}
	case "result":
		readResult(p, line)
	}
}

// readPiece adds to the answer, which comes in pieces. The preview does not change with each.
func readPiece(p *provider.Output, piece string) {
	if p.Answer == "" {
		p.Say(piece)
		return
	}
	p.Answer += piece
}

func readResult(p *provider.Output, line outputLine) {
	p.Say(p.Answer)
	p.Ended = true
	p.Resting = true
	if line.Status != "success" {
		p.Failure = cmp.Or(text.Line(plainError(line.Error.Message)), p.Failure, "the turn failed")
	}
	// These are the run's own, even in a follow-up, and include its subagents'.
	p.Usage.Tokens = max(p.Usage.Tokens, line.Stats.Total)
	p.Tokens = p.Usage.Tokens
	p.Model = cmp.Or(p.Model, text.Line(line.busiestModel()))
}

// busiestModel passes over the small model that only chose which one would work.
func (l outputLine) busiestModel() string {
	busiest, most := "", 0
	for name, tokens := range l.Stats.Models {
		if tokens.Total > most || tokens.Total == most && name < busiest {
			busiest, most = name, tokens.Total
		}
	}
	return busiest
}

func (l outputLine) wasDenied() bool {
	refusals := []string{"tool_not_registered", "policy_violation", "path_not_in_workspace"}
	// A path out of bounds is mostly caught with the call's other bad arguments.
	return slices.Contains(refusals, l.Error.Type) || strings.Contains(l.Error.Message, "Path not in workspace")
}

// OutputFormat implements Spec.OutputFormat.
func (Provider) OutputFormat() transcript.Format { return transcript.Format{Entries: outputEntries} }

// outputEntries leaves out the child's words, of which a line holds only a piece.
func outputEntries(text []byte) []transcript.Entry {
	line, _ := lenient.Decode[outputLine](text)
	failed := line.Status == "error"
	switch line.Type {
	case "tool_use":
		return []transcript.Entry{{Kind: transcript.Called, ID: line.CallID, Tool: shortName(line.Tool), Args: line.Parameters}}
	case "tool_result":
		return []transcript.Entry{{Kind: transcript.Returned, ID: line.CallID, Failed: failed, Text: line.Error.Message}}
	case "result":
		return []transcript.Entry{{Kind: transcript.Ended, Failed: failed, Text: plainError(line.Error.Message)}}
	}
	return nil
}
