package claude

import (
	"bytes"
	"encoding/json"
	"slices"

	"muster/internal/lenient"
	"muster/internal/session"
	"muster/internal/text"
)

// JournalLine is a line of a run's journal.jsonl.
type JournalLine struct {
	Type string `json:"type"`
	// Key names an agent() call of the script, and Agent one attempt at it.
	Key    string     `json:"key"`
	Agent  string     `json:"agentId"`
	Label  string     `json:"label"`
	Phase  string     `json:"phase"`
	Result ResultText `json:"result"`
}

// ResultText is an excerpt of a result that is a string. A result can be any JSON.
type ResultText string

// UnmarshalJSON implements json.Unmarshaler.
func (t *ResultText) UnmarshalJSON(data []byte) error {
	var content string
	if data[0] == '"' && json.Unmarshal(data, &content) == nil {
		*t = ResultText(text.Prose(content))
	}
	return nil
}

// ParseJournalLine reads a line. mayBeCut means that text may be only the start
// of a long one, which still names its agent before its result.
func ParseJournalLine(text []byte, mayBeCut bool) (JournalLine, error) {
	line, err := lenient.Decode[JournalLine](text)
	if err == nil || !mayBeCut {
		return line, err
	}
	head, _, hasResult := bytes.Cut(text, []byte(`,"result":`))
	if !hasResult {
		return line, err
	}
	return lenient.Decode[JournalLine](slices.Concat(head, []byte("}")))
}

// IsLaunch reports whether the line says that the run began.
func (l JournalLine) IsLaunch() bool { return l.Type == "launched" }

// AgentState returns the state that the line gives its agent. It is "" for a line of another type, or one that names none.
func (l JournalLine) AgentState() session.State {
	if l.Key == "" && l.Agent == "" {
		return ""
	}
	switch l.Type {
	case "started":
		return session.Working
	case "result":
		return session.Done
	case "failed":
		return session.Failed
	}
	return ""
}
