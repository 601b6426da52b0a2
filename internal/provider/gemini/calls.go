package gemini

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"muster/internal/lenient"
	"muster/internal/text"
	"muster/internal/toolcall"
)

// The tools that mean something to muster.
const (
	shellTool    = "run_shell_command"
	questionTool = "ask_user"
	planTool     = "exit_plan_mode"
	todoTool     = "write_todos"
	agentTool    = "invoke_agent"
	// resultTool is how a subagent hands in its result.
	resultTool = "complete_task"
)

// arguments are a tool call's.
type arguments struct {
	toolcall.Input
	Folder    string `json:"dir_path"`
	AgentName string `json:"agent_name"`
	Prompt    string `json:"prompt"`
}

// openCall is a tool call that may yet ask the user.
type openCall struct {
	// Key stands in for an id, which no hook gives. Calls that are alike share it.
	Key string `json:"key,omitempty"`
	// Target is what a dialog would name: the file, or else the tool.
	Target string `json:"target,omitempty"`
	// Request is the call as a request reads.
	Request string `json:"request,omitempty"`
}

func (a arguments) call(tool, dir string) openCall {
	c := openCall{Key: a.key(tool, dir), Target: text.Line(tool), Request: a.Permission(shortName(tool), dir)}
	if a.FilePath != "" && !strings.HasPrefix(tool, "mcp_") {
		c.Target = text.Line(filepath.Base(a.FilePath))
	}
	if tool == questionTool {
		c.Request = text.Prose(a.Subject(dir))
	}
	return c
}

func (a arguments) key(tool, dir string) string {
	return digest(tool + "\n" + a.Subject(dir) + "\n" + a.Prompt)
}

func (a arguments) preview(tool, dir string) string {
	a.Path = cmp.Or(a.Path, a.Folder)
	a.Title = cmp.Or(a.Title, a.Prompt)
	return a.Preview(shortName(tool), dir)
}

// shortName replaces the names that would leave a narrow row no room for the argument.
func shortName(tool string) string {
	switch tool {
	case shellTool:
		return "Shell"
	case agentTool:
		return "Agent"
	}
	return tool
}

func digest(text string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))) }

func taskDigest(prompt string) string { return digest(strings.TrimSpace(prompt)) }

// plainResult returns the words of a subagent's result, which may be wrapped in JSON.
func plainResult(result json.RawMessage) string {
	if text, err := lenient.Decode[string](result); err == nil {
		return text
	}
	wrapped, _ := lenient.Decode[struct{ Response string }](result)
	return cmp.Or(wrapped.Response, string(result))
}

// plainError replaces the JSON in an API's error, which may be nested, with its message.
func plainError(text string) string {
	start := strings.IndexByte(text, '{')
	if start < 0 {
		if strings.HasPrefix(text, "[") {
			return strings.Replace(text[1:], "]", "", 1)
		}
		return text
	}
	var body struct{ Error struct{ Message string } }
	if json.NewDecoder(strings.NewReader(text[start:])).Decode(&body) != nil || body.Error.Message == "" {
		return text
	}
	inner, _ := lenient.Decode[struct{ Error struct{ Message string } }]([]byte(body.Error.Message))
	return strings.TrimPrefix(text[:start], "[") + cmp.Or(inner.Error.Message, body.Error.Message)
}
