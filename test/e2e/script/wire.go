package script

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

type object = map[string]any

// A stream is one answer, sent as server-sent events. It ignores write errors:
// they mean that the agent hung up, as an interrupted one does.
type stream struct {
	w      http.ResponseWriter
	serial int64
}

func openStream(w http.ResponseWriter, serial int64) stream {
	w.Header().Set("Content-Type", "text/event-stream")
	return stream{w, serial}
}

// id returns an identifier that no other answer of the model uses.
func (s stream) id(prefix string) string { return fmt.Sprintf("%s_%06d", prefix, s.serial) }

// event sends a named event, whose data repeats the name as its type.
func (s stream) event(name string, fields object) {
	fields["type"] = name
	_, _ = fmt.Fprintf(s.w, "event: %s\n", name)
	s.data(encode(fields))
}

func (s stream) data(line string) {
	_, _ = fmt.Fprintf(s.w, "data: %s\n\n", line)
	_ = http.NewResponseController(s.w).Flush()
}

// refuse sends an error in a shape that all three dialects accept.
func refuse(w http.ResponseWriter, status int, message string) {
	kind := "invalid_request_error"
	if status >= http.StatusInternalServerError {
		kind = "api_error"
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = fmt.Fprint(w, encode(object{"type": "error", "error": object{"type": kind, "message": message}}))
}

// refuse sends the step's error. A usage limit has the marks by which Claude and Codex tell it from a passing one.
func (s Step) refuse(w http.ResponseWriter) {
	if s.resetsAt.IsZero() {
		refuse(w, s.status, s.text)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Should-Retry", "false")
	w.Header().Set("Anthropic-Ratelimit-Unified-Status", "rejected")
	w.Header().Set("Anthropic-Ratelimit-Unified-Representative-Claim", "five_hour")
	w.Header().Set("Anthropic-Ratelimit-Unified-Reset", fmt.Sprint(s.resetsAt.Unix()))
	w.WriteHeader(s.status)
	fault := object{"type": "usage_limit_reached", "message": s.text, "resets_at": s.resetsAt.Unix()}
	_, _ = fmt.Fprint(w, encode(object{"type": "error", "error": fault}))
}

// encode panics on a value that is not JSON, which is a mistake in the test.
func encode(v any) string {
	b, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(b)
}

// content is a message body. Every dialect allows a string or a list of blocks.
type content []block

type block struct {
	Type      string
	Text      string
	Content   content // of a tool_result block
	Encrypted string  `json:"encrypted_content"` // a Codex subagent's task, as the script wrote it
}

func (c *content) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*c = content{{Type: "text", Text: text}}
		return nil
	}
	return json.Unmarshal(data, (*[]block)(c))
}

func (c content) text() string {
	var parts []string
	for _, b := range c {
		if text := b.Text + b.Encrypted; text != "" {
			parts = append(parts, text)
		}
	}
	return strings.Join(parts, "\n")
}
