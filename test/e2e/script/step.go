package script

import (
	"net/http"
	"time"
)

// ApprovalMark is the no-op command that [Ask] appends for agents that decide
// by rule what needs approval. Their settings must have an "ask" rule for it.
const ApprovalMark = "true needs-approval"

// Args is the input of a tool call.
type Args = map[string]any

// A Step is one answer of the model. A step that calls a tool is followed by
// the next step; any other ends the turn.
type Step struct {
	text     string
	status   int
	resetsAt time.Time
	call     func(toolset) call
	gates    []*Gate
	choose   func(Request) Step
}

// A call is a tool call as one particular agent expects it.
type call struct {
	name  string
	input Args
	words string // said before the call, in the chat dialect only
	code  string // instead of input, for a tool that takes bare source text
}

// A toolset translates steps into calls of one agent's own tools.
type toolset interface {
	shell(command string) call
	ask(command string) call
	write(path, content string) call
	mcp(server, tool string, args Args) call
}

// A codeRunner is a toolset with a tool that runs JavaScript.
type codeRunner interface{ code(source string) call }

// Say answers with text.
func Say(text string) Step { return Step{text: text} }

// Fail answers with an HTTP error, as often as the agent retries. 400 ends the
// turn at once; 5xx is retried for a long time.
func Fail(status int) Step { return FailSaying(status, "scripted failure") }

// FailSaying is Fail with the error's message.
func FailSaying(status int, message string) Step { return Step{status: status, text: message} }

// UsageLimit answers as a service does whose user has used up their allowance until a time.
func UsageLimit(resetsAt time.Time) Step {
	return Step{status: http.StatusTooManyRequests, text: "You have exhausted your daily quota on this model. limit: 0", resetsAt: resetsAt}
}

// Shell runs a command with the agent's shell tool.
func Shell(command string) Step {
	return Step{call: func(t toolset) call { return t.shell(command) }}
}

// Ask is like [Shell], but makes the agent ask the user for approval first.
func Ask(command string) Step {
	return Step{call: func(t toolset) call { return t.ask(command) }}
}

// Write creates a file with the agent's edit tool. A relative path starts at
// the agent's working directory. Codex always ends the file with a newline.
func Write(path, content string) Step {
	return Step{call: func(t toolset) call { return t.write(path, content) }}
}

// MCP calls a tool of an MCP server that the agent is configured with.
func MCP(server, tool string, args Args) Step {
	return Step{call: func(t toolset) call { return t.mcp(server, tool, orEmpty(args)) }}
}

// Code runs JavaScript that can call the agent's other tools. Only Codex and opencode 2 can.
func Code(source string) Step {
	return Step{call: func(t toolset) call { return t.(codeRunner).code(source) }}
}

// Tool calls a tool by the agent's own name for it. For one of Codex's
// namespaced tools, write "namespace.name".
func Tool(name string, input Args) Step {
	return Step{call: func(toolset) call { return call{name: name, input: orEmpty(input)} }}
}

// PiWorkflow has pi-subagents run a script, which Pi takes from the words of the same answer.
func PiWorkflow(source string, async bool) Step {
	return Step{call: func(toolset) call {
		return call{name: "subagent", input: Args{"workflow": true, "async": async}, words: "```js workflow\n" + source + "\n```"}
	}}
}

// orEmpty keeps nil from being sent as null, which no tool accepts.
func orEmpty(args Args) Args {
	if args == nil {
		return Args{}
	}
	return args
}

// Chosen is a step that depends on the turn so far, such as on an id in a tool's result.
func Chosen(choose func(Request) Step) Step { return Step{choose: choose} }
