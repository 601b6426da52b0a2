package pi

import (
	"bytes"
	"encoding/json"
	"strings"

	format "muster/detector/pi"
	"muster/internal/lenient"
	"muster/internal/session"
)

// payload is one of Pi's events as the extension sends it: with `ctx` added, or with `bus` if it came over pi.events.
type payload struct {
	Type string   `json:"type"`
	Bus  string   `json:"bus"`
	Ctx  sentFrom `json:"ctx"`

	Reason  string `json:"reason"`
	Name    string `json:"name"`
	Text    string `json:"text"`
	Source  string `json:"source"`
	Prompt  string `json:"prompt"`
	Command string `json:"command"`
	Kind    string `json:"kind"`
	Title   string `json:"title"`
	Outcome string `json:"outcome"`
	Aborted bool   `json:"aborted"`

	MessageType string  `json:"messageType"`
	Message     message `json:"message"`

	CallID  string          `json:"toolCallId"`
	Tool    string          `json:"toolName"`
	Args    json.RawMessage `json:"args"`
	IsError bool            `json:"isError"`

	// raw is the whole event, for what pi-subagents adds to it.
	raw []byte
}

// sentFrom is what the extension knew of the session when an event fired.
type sentFrom struct {
	Thread     string `json:"sessionId"`
	Transcript string `json:"sessionFile"`
	Name       string `json:"name"`
	Dir        string `json:"cwd"`
	Model      string `json:"model"`
	Context    struct {
		Tokens float64 `json:"tokens"`
		Window float64 `json:"contextWindow"`
	} `json:"contextUsage"`
}

// payloads reads one event, or a list of them.
func payloads(data []byte) ([]payload, error) {
	batch := []json.RawMessage{data}
	if bytes.HasPrefix(bytes.TrimSpace(data), []byte("[")) {
		batch = nil
		if err := json.Unmarshal(data, &batch); err != nil {
			return nil, err
		}
	}
	all := make([]payload, len(batch))
	for i, raw := range batch {
		var err error
		if all[i], err = lenient.Decode[payload](raw); err != nil {
			return nil, err
		}
		all[i].raw = raw
	}
	return all, nil
}

// message is a part of a conversation, the same in events, transcripts and headless output.
type message struct {
	Role       string  `json:"role"`
	Content    content `json:"content"`
	Model      string  `json:"model"`
	Usage      spent   `json:"usage"`
	StopReason string  `json:"stopReason"`
	Error      string  `json:"errorMessage"`
	CallID     string  `json:"toolCallId"`
	IsError    bool    `json:"isError"`
}

// content is a list of blocks, which Pi may write as one string.
type content []block

type block struct {
	Type      string          `json:"type"`
	Text      string          `json:"text"`
	ID        string          `json:"id"`
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
}

// UnmarshalJSON implements json.Unmarshaler. What makes no sense is left out.
func (c *content) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*c = content{{Type: "text", Text: text}}
		return nil
	}
	_ = json.Unmarshal(data, (*[]block)(c))
	return nil
}

func (c content) text() string {
	var parts []string
	for _, b := range c {
		if b.Type == "text" && b.Text != "" {
			parts = append(parts, b.Text)
		}
	}
	return strings.Join(parts, "\n")
}

// failure returns the error of an answer.
func (m message) failure() string { return format.Failure(m.Error) }

// spent is the usage of one request. Input leaves out what came from the cache.
type spent struct {
	Input      float64 `json:"input"`
	Output     float64 `json:"output"`
	CacheRead  float64 `json:"cacheRead"`
	CacheWrite float64 `json:"cacheWrite"`
	Cost       dollars `json:"cost"`
}

func (s spent) usage() session.Usage {
	return session.Usage{Tokens: count(s.Input + s.Output + s.CacheRead + s.CacheWrite), CostUSD: float64(s.Cost)}
}

// dollars is a cost, which Pi breaks down under a total and pi-subagents writes as one number.
type dollars float64

// UnmarshalJSON implements json.Unmarshaler. What makes no sense costs nothing.
func (d *dollars) UnmarshalJSON(data []byte) error {
	const dearest = 1e9
	var cost struct {
		Total float64 `json:"total"`
	}
	if json.Unmarshal(data, &cost.Total) != nil {
		_ = json.Unmarshal(data, &cost)
	}
	if cost.Total > 0 && cost.Total < dearest {
		*d = dollars(cost.Total)
	}
	return nil
}

// count makes a number of tokens of one that may be estimated, or absurd.
func count(tokens float64) int {
	const most = 1e12
	if tokens < 0 || tokens > most {
		return 0
	}
	return int(tokens)
}

// toolResult returns what a tool has told so far, or its final result if the call has ended.
func toolResult[T any](p payload) (result T, ended bool) {
	told, _ := lenient.Decode[struct {
		Partial T `json:"partialResult"`
		Final   T `json:"result"`
	}](p.raw)
	if p.Type == "tool_execution_end" {
		return told.Final, true
	}
	return told.Partial, false
}
