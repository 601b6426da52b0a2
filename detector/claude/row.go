package claude

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"muster/internal/lenient"
	"muster/internal/session"
	"muster/internal/text"
	"muster/internal/toolcall"
)

// Row is a line of a Claude transcript or of its headless output.
type Row struct {
	Type     string       `json:"type"`
	At       lenient.Time `json:"timestamp"`
	Dir      string       `json:"cwd"`
	APIError bool         `json:"isApiErrorMessage"`
	Cause    string       `json:"apiError"`
	// Meta and Summary mark a user's row that Claude has written itself.
	Meta    bool `json:"isMeta"`
	Summary bool `json:"isCompactSummary"`
	Quota   struct {
		// ResetsAt is in seconds.
		ResetsAt int64 `json:"resetsAt"`
	} `json:"quotaLimits"`
	Message struct {
		ID         string  `json:"id"`
		Model      string  `json:"model"`
		StopReason string  `json:"stop_reason"`
		Content    Content `json:"content"`
		Usage      Usage   `json:"usage"`
	} `json:"message"`

	// Attachment is what Claude adds to a turn, such as words that were typed while it ran.
	Attachment struct {
		Type, CommandMode string
		Prompt            Content
		Origin            struct{ Kind string }
	}

	// The rest is the headless output's.
	Subagent string   `json:"parent_tool_use_id"`
	IsError  bool     `json:"is_error"`
	Result   string   `json:"result"`
	Errors   []string `json:"errors"`
}

// Usage is the token count of one response.
type Usage struct {
	Input      int `json:"input_tokens"`
	CacheWrite int `json:"cache_creation_input_tokens"`
	CacheRead  int `json:"cache_read_input_tokens"`
	Output     int `json:"output_tokens"`
	// Passes is set on a response that took several requests. The fields above then add up those of type "message".
	Passes []Usage `json:"iterations"`
	Type   string  `json:"type"`
}

// lastPass returns the usage of the last request to the conversation's own model.
func (u Usage) lastPass() Usage {
	for _, pass := range slices.Backward(u.Passes) {
		if pass.Type == "message" {
			return pass
		}
	}
	return u
}

// Spent counts every request of the response, an advisor's too.
func (u Usage) Spent() int {
	tokens := u.Input + u.CacheWrite + u.CacheRead + u.Output
	for _, pass := range u.Passes {
		if pass.Type != "message" {
			tokens += pass.Spent()
		}
	}
	return tokens
}

// Context is what the last request held.
func (u Usage) Context() int {
	last := u.lastPass()
	return last.Input + last.CacheWrite + last.CacheRead
}

// Total is the size of the context after the response: the measure that Claude itself shows.
func (u Usage) Total() int { return u.Context() + u.lastPass().Output }

// Block is a part of a message: words, a tool call or its result.
type Block struct {
	Type, Text, ID, Name string
	Input                json.RawMessage
	Call                 string `json:"tool_use_id"`
	IsError              bool   `json:"is_error"`
	Content              json.RawMessage
}

// Content is written as a string or as a list of blocks.
type Content []Block

// UnmarshalJSON implements json.Unmarshaler.
func (c *Content) UnmarshalJSON(data []byte) error {
	var text string
	if data[0] == '"' && json.Unmarshal(data, &text) == nil {
		*c = Content{{Type: "text", Text: text}}
	} else {
		*c, _ = lenient.Decode[[]Block](data)
	}
	return nil
}

// Words joins the words of the blocks, apart from the reminders that Claude adds for the model.
func (c Content) Words() string {
	var parts []string
	for _, part := range c {
		if part.Type == "text" && !strings.HasPrefix(part.Text, "<system-reminder>") {
			parts = append(parts, part.Text)
		}
	}
	return strings.Join(parts, "\n\n")
}

// Text returns the row's last words, uncut.
func (r Row) Text() string {
	text := ""
	for _, b := range r.Message.Content {
		if b.Type == "text" {
			text = b.Text
		}
	}
	return text
}

// HasToolResult reports whether the row answers a tool call.
func (r Row) HasToolResult() bool {
	return slices.ContainsFunc(r.Message.Content, func(b Block) bool { return b.Type == "tool_result" })
}

// Preview returns the row's last tool call or words, whichever came later.
func (r Row) Preview() string {
	preview := ""
	for _, b := range r.Message.Content {
		switch b.Type {
		case "text":
			preview = text.Prose(b.Text)
		case "tool_use":
			input, _ := lenient.Decode[toolcall.Input](b.Input)
			preview = input.Preview(b.Name, r.Dir)
		}
	}
	return preview
}

// Model returns the model that wrote the row. An error has none.
func (r Row) Model() string {
	if r.Message.Model == "<synthetic>" {
		return ""
	}
	return text.Line(r.Message.Model)
}

// End returns how the turn ended, if this row ends it.
func (r Row) End() session.State {
	switch {
	case r.Type == "user" && strings.HasPrefix(r.Text(), "[Request interrupted by user"):
		return session.Stopped
	case r.Type == "assistant" && r.APIError:
		return session.Failed
	case r.Type == "assistant" && r.Message.StopReason == "end_turn":
		return session.Done
	}
	return ""
}

// Pause returns the pause that the row begins, if it is the error of a usage limit. End calls that a failure, as it may yet be.
func (r Row) Pause() session.Pause {
	if r.End() != session.Failed || r.Cause != "usage_limit_reached" {
		return session.Pause{}
	}
	pause := session.Pause{Since: r.At.Time}
	if r.Quota.ResetsAt > 0 {
		pause.Until = time.Unix(r.Quota.ResetsAt, 0)
	}
	return pause
}

// Task returns an agent's task, if this row of its transcript sets it.
func (r Row) Task() (string, bool) {
	content := r.Text()
	if r.Type != "user" || strings.HasPrefix(content, "[Workflow harness — user request]") {
		return "", false
	}
	if strings.HasPrefix(content, "[Workflow harness") {
		_, content, _ = strings.Cut(content, "\n")
	}
	return text.Line(content), true
}

// RefusesStop reports whether the row is a hook's answer that sends the agent back to work.
func (r Row) RefusesStop() bool {
	return r.Type == "user" && strings.HasPrefix(r.Text(), "Stop hook feedback:")
}
