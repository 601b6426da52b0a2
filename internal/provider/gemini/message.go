package gemini

import (
	"encoding/json"
	"regexp"
	"strings"

	"muster/internal/lenient"
	"muster/internal/session"
	"muster/internal/text"
)

// contextID is the id of the user message that Gemini CLI itself puts first.
const contextID = "d04923d38bb0f6017037e74183378ef4"

// message is a line of a transcript. It is written again, whole, whenever it changes.
type message struct {
	ID, Type, Model string
	At              lenient.Time `json:"timestamp"`
	Content         messageText
	// Typed is a prompt before its @ references and commands were expanded.
	Typed     messageText `json:"displayContent"`
	Tokens    struct{ Input, Total int }
	ToolCalls []recordedCall
	// Edit is set on a line that changes earlier ones.
	Edit struct{ RemoveIDs []string } `json:"$patch"`
}

// recordedCall is a tool call in a message.
type recordedCall struct {
	ID, Name, Status string
	Args             json.RawMessage
	At               lenient.Time `json:"timestamp"`
	Result           []struct {
		FunctionResponse struct {
			Response struct{ Error, Output string }
		}
	}
	// Shown is read only for a subagent, whose Status is a success even if it failed.
	Shown struct{ State string } `json:"resultDisplay"`
}

func (c recordedCall) ended() bool {
	return c.Status == "success" || c.Status == "error" || c.Status == "cancelled"
}

// failure returns what went wrong with a call, if anything did. A command is a success to Gemini CLI, whatever its exit code.
func (c recordedCall) failure() (failure string, failed bool) {
	failed = c.Status != "success" || c.Shown.State == "error"
	if len(c.Result) == 0 {
		return "", failed
	}
	response := c.Result[0].FunctionResponse.Response
	if c.Name == shellTool && !failed && strings.Contains(response.Output, "\nExit Code: ") {
		const report = `(?s)Output: (.*)\nExit Code: (-?[1-9]\d*)(?:\n(?:Signal: |Background PIDs: |Process Group PGID: |</)[^\n]*)*\s*$`
		if found := regexp.MustCompile(report).FindStringSubmatch(response.Output); found != nil {
			return "Exit code " + found[2] + "\n" + found[1], true
		}
	}
	return response.Error, failed
}

// messageText is the words of a content, which is a string or a list of parts.
type messageText string

// UnmarshalJSON implements json.Unmarshaler.
func (t *messageText) UnmarshalJSON(data []byte) error {
	if text, err := lenient.Decode[string](data); err == nil {
		*t = messageText(text)
		return nil
	}
	parts, _ := lenient.Decode[[]struct {
		Text    string
		Thought bool
	}](data)
	var texts []string
	for _, part := range parts {
		if part.Text != "" && !part.Thought {
			texts = append(texts, part.Text)
		}
	}
	*t = messageText(strings.Join(texts, "\n"))
	return nil
}

// isPrompt leaves out the results of tools, which have no words, and what Gemini CLI says in the user's name.
func (m message) isPrompt() bool {
	content := string(m.Content)
	injected := m.ID == contextID || strings.HasPrefix(content, "<session_context>") || strings.HasPrefix(content, "System: ")
	return m.Type == "user" && content != "" && !injected
}

// turnEnding is a message that ends a turn early.
type turnEnding struct {
	// state is Idle for Esc, Failed for an error, and empty for any other message.
	state session.State
	text  string
	// certain is false for an error that may only be a notice, such as a command's or an MCP server's.
	certain bool
}

func (m message) ending() turnEnding {
	content := string(m.Content)
	switch {
	case m.Type == "error":
		return turnEnding{state: session.Failed, text: text.Line(plainError(content)), certain: strings.HasPrefix(content, "[API Error")}
	case m.Type == "info" && (strings.HasPrefix(content, "Request cancelled") || strings.HasPrefix(content, "User cancelled the request")):
		return turnEnding{state: session.Idle, certain: true}
	}
	return turnEnding{}
}
