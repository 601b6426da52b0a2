package codex

import (
	"bytes"
	"cmp"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"muster/internal/board"
	"muster/internal/lenient"
	"muster/internal/provider"
	"muster/internal/transcript"
)

// Transcript implements Spec.Transcript.
func (Provider) Transcript(c provider.Conversation) transcript.Source {
	inDir := func(line []byte) []transcript.Entry { return entries(line, c.Record.Dir) }
	source := transcript.Source{Format: transcript.Format{Entries: inDir, MayHold: mayHold}}
	if c.Agent == "" {
		source.Paths = []string{c.Record.Transcript()}
	} else if s := c.Record.Subagent(c.Agent); s != nil {
		source.Paths = []string{s.Transcript}
	}
	return source
}

type parts []struct {
	Text      string
	Encrypted string `json:"encrypted_content"`
}

func (p parts) text() string {
	var text strings.Builder
	for _, part := range p {
		text.WriteString(part.Text)
	}
	return text.String()
}

func mayHold(line []byte, kind transcript.Kind) bool {
	if kind == transcript.Listed {
		return bytes.Contains(line, []byte("update_plan"))
	}
	holds := func(mark string) bool { return bytes.Contains(line, []byte(mark)) }
	return holds("UserMessage") || holds("user_message") || holds("thread_goal_updated")
}

func entries(line []byte, dir string) []transcript.Entry {
	row, _ := lenient.Decode[transcriptRow](line)
	e := row.Payload.entry(dir)
	if e.Kind == "" {
		return nil
	}
	e.At = row.At.Time
	switch {
	case e.Tool == "update_plan":
		return []transcript.Entry{e, transcript.List(e.Args)}
	case row.Payload.LastMessage != "":
		return []transcript.Entry{{Kind: transcript.Said, At: e.At, Text: plainAnswer(row.Payload.LastMessage)}, e}
	}
	return []transcript.Entry{e}
}

func (p rowPayload) entry(dir string) transcript.Entry {
	switch {
	case p.Type == "thread_goal_updated" && p.Goal.Status == "active":
		return transcript.Entry{Kind: transcript.Prompted, Text: "/goal " + p.Goal.Objective}
	case p.Item.Type == "Plan":
		return transcript.Entry{Kind: transcript.Asked, ID: planRequest, Request: &board.OpenRequest{Plan: p.Item.Text}}
	case p.Type == "user_message", p.Item.Type == "UserMessage":
		return transcript.Entry{Kind: transcript.Prompted, Text: cmp.Or(p.Message, p.Item.Content.text())}
	case p.Type == "agent_message" && strings.HasPrefix(p.Content.text(), "Message Type: NEW_TASK"):
		return transcript.Entry{Kind: transcript.Prompted, Text: p.task()}
	case p.Type == "message" && p.Role == "assistant":
		withoutTags := strings.NewReplacer("<proposed_plan>\n", "", "</proposed_plan>", "")
		return transcript.Entry{Kind: transcript.Said, Text: withoutTags.Replace(p.Content.text())}
	case p.Type == "function_call":
		return call(p.Call, p.Name, p.Arguments)
	case p.Type == "custom_tool_call":
		return p.customCall(dir)
	case p.Type == "function_call_output", p.Type == "custom_tool_call_output":
		text, failed := failureIn(p.Output)
		return transcript.Entry{Kind: transcript.Returned, ID: p.Call, Failed: failed, Text: text}
	case p.Type == "task_complete" && p.Error != nil:
		return transcript.Entry{Kind: transcript.Ended, Failed: true, Text: wholeError(p.Error.Message)}
	case p.Type == "task_complete", p.Type == "turn_aborted":
		return transcript.Entry{Kind: transcript.Ended}
	}
	return transcript.Entry{}
}

// task returns what a subagent was told to do. Some models encrypt that, and a cipher has no blanks.
func (p rowPayload) task() string {
	_, task, _ := strings.Cut(p.Content.text(), "Payload:\n")
	for _, part := range p.Content {
		if strings.Contains(part.Encrypted, " ") {
			task += part.Encrypted
		}
	}
	return cmp.Or(task, "(encrypted by Codex)")
}

// call gives a command the tool and argument that the hooks give it.
func call(id, tool, arguments string) transcript.Entry {
	e := transcript.Entry{Kind: transcript.Called, ID: id, Tool: tool, Args: json.RawMessage(arguments)}
	fields, err := lenient.Decode[map[string]json.RawMessage](e.Args)
	if err != nil {
		e.Args = json.RawMessage(provider.Quote(arguments))
	} else if tool == "exec_command" && fields["cmd"] != nil {
		fields["command"] = fields["cmd"]
		delete(fields, "cmd")
		e.Tool = "Bash"
		e.Args, _ = json.Marshal(fields) // They have just been decoded.
	}
	return e
}

var (
	// literalCall is a script's call of a tool with an object that is written out.
	literalCall = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`tools\.(\w+)\((\{(?:"(?:[^"\\]|\\.)*"|[^"()])*\})\)`)
	})
	// stringLiteral is a string of JavaScript's, in any of its quotes.
	stringLiteral = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\x60(?:[^\x60\\]|\\.)*\x60`)
	})
	// stringOrKey finds the keys that JavaScript leaves unquoted, and steps over strings.
	stringOrKey = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\w+\s*:`) })
)

// customCall unwraps the script through which most models call a tool. One that calls more is shown as it is.
func (p rowPayload) customCall(dir string) transcript.Entry {
	if p.Name == patchTool {
		return patchCall(p.Call, p.Input, dir)
	}
	// write_stdin is how a script waits for its command.
	calls := strings.Count(p.Input, "await tools.") - strings.Count(p.Input, "await tools.write_stdin(")
	patches, script := cutPatches(p.Input, dir)
	if patches != "" && calls == strings.Count(p.Input, "await tools."+patchTool+"(") {
		return patchCall(p.Call, patches, dir)
	}
	if found := literalCall().FindStringSubmatch(p.Input); found != nil && calls == 1 && found[1] != "write_stdin" {
		arguments := stringOrKey().ReplaceAllStringFunc(found[2], func(token string) string {
			if token[0] == '"' {
				return token
			}
			return `"` + strings.TrimSpace(strings.TrimSuffix(token, ":")) + `":`
		})
		if json.Valid([]byte(arguments)) {
			return call(p.Call, found[1], arguments)
		}
	}
	return transcript.Entry{Kind: transcript.Called, ID: p.Call, Tool: p.Name, Args: json.RawMessage(provider.Quote(script))}
}

// cutPatches returns the patches that a script holds as literals, and the script with their outlines in their place.
func cutPatches(script, dir string) (patches, rest string) {
	if !strings.Contains(script, patchStart) {
		return "", script
	}
	rest = stringLiteral().ReplaceAllStringFunc(script, func(literal string) string {
		content := literal[1 : len(literal)-1]
		if !strings.HasPrefix(strings.TrimSpace(content), patchStart) {
			return literal
		}
		if json.Unmarshal([]byte(literal), &content) != nil {
			content = strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\\`, `\`, "\\`", "`", `\'`, "'", `\"`, `"`, `\$`, "$").Replace(content)
		}
		patches += content + "\n"
		return provider.Quote(outline(parsePatch(content, dir)))
	})
	return patches, rest
}

// failureIn returns what a call's output says, if it says that the call failed.
func failureIn(output json.RawMessage) (text string, failed bool) {
	pieces, _ := lenient.Decode[parts](output)
	if json.Unmarshal(output, &text) != nil {
		text = pieces.text()
	}
	for _, piece := range pieces {
		command, _ := lenient.Decode[struct {
			Code   int `json:"exit_code"`
			Output string
		}]([]byte(piece.Text))
		if command.Code != 0 {
			return exitText(command.Code, command.Output), true
		}
	}
	head, _, _ := strings.Cut(text, "Output:")
	exited := strings.Contains(head, "Process exited with code ") && !strings.Contains(head, "with code 0\n")
	if exited || strings.HasPrefix(text, "Script failed") || strings.HasPrefix(text, "aborted by user") {
		return text, true
	}
	return "", false
}

func exitText(code int, output string) string {
	return "Exit code " + strconv.Itoa(code) + "\n" + output
}
