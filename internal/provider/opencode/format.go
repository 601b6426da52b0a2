package opencode

import (
	"cmp"
	"encoding/json"

	"muster/internal/lenient"
	"muster/internal/session"
	"muster/internal/text"
	"muster/internal/toolcall"
)

// pluginEvent is an event of either line of opencode, as muster's plugin forwards it.
type pluginEvent struct {
	Type string `json:"type"`
	// 1.x has Properties, and 2.x has Data.
	Properties *eventData `json:"properties"`
	Data       *eventData `json:"data"`
	// The plugin adds these: where opencode runs, and the parent of the event's session.
	Dir    string `json:"directory"`
	Parent string `json:"parentID"`
	// Rules come with the plugin's own event, muster.access.
	Rules []rule `json:"rules"`
}

type eventData struct {
	threadInfo
	Session string     `json:"sessionID"`
	Info    threadInfo `json:"info"`
	Status  struct {
		Type    string `json:"type"`
		Message string `json:"message"`
	} `json:"status"`
	Error failure     `json:"error"`
	Part  messagePart `json:"part"`
	Item  struct {
		Type    string `json:"type"`
		Payload struct {
			Text string `json:"text"`
		} `json:"payload"`
	} `json:"item"`
	Text  string          `json:"text"`
	Name  string          `json:"name"`
	Input json.RawMessage `json:"input"`

	Request string `json:"requestID"`
	Reply   string `json:"reply"`
	requestData
}

// threadInfo is under "info" in 1.x, and is the event's own data in 2.x.
type threadInfo struct {
	ID       string `json:"id"`
	Parent   string `json:"parentID"`
	Title    string `json:"title"`
	Dir      string `json:"directory"`
	Location struct {
		Dir string `json:"directory"`
	} `json:"location"`
	Model struct {
		ID string `json:"id"`
	} `json:"model"`
	Tokens tokenCount `json:"tokens"`
	Cost   float64    `json:"cost"`
}

// tokenCount is a token count. Input leaves out what was cached.
type tokenCount struct {
	Input, Output, Reasoning int
	Cache                    struct{ Read, Write int }
}

// Context is what one step's request held.
func (t tokenCount) Context() session.Context {
	return session.Context{Tokens: t.Input + t.Cache.Read + t.Cache.Write}
}

// Total adds the kinds up.
func (t tokenCount) Total() int {
	return t.Input + t.Output + t.Reasoning + t.Cache.Read + t.Cache.Write
}

// failure is an error of either line.
type failure struct {
	Name, Type, Message string
	Data                struct{ Message string }
}

// Text says what went wrong.
func (e failure) Text() string { return text.Line(e.whole()) }

func (e failure) whole() string { return cmp.Or(e.Data.Message, e.Message, e.Name, e.Type) }

// messagePart is a piece of a message.
type messagePart struct {
	ID, Type, Text, Tool, Reason string
	Call                         string `json:"callID"`
	Session                      string `json:"sessionID"`
	// Synthetic text is opencode's own. Ignored text is a plugin's notice to the user, which begins no turn.
	Synthetic, Ignored bool
	// Only the assistant's text has a Time.
	Time   *struct{}
	Tokens tokenCount
	Cost   float64
	State  struct {
		Status, Error string
		Input         json.RawMessage
		Time          struct{ Start, End lenient.Time }
	}
}

// preview describes a tool call in a line.
func preview(tool string, args json.RawMessage, dir string) string {
	input, _ := lenient.Decode[toolcall.Input](args)
	// 1.x turns the call of a tool that the agent lacks into one of "invalid", which names it.
	if tool == "invalid" {
		tool = cmp.Or(input.Tool, tool)
	}
	return input.Preview(tool, dir)
}
