package script

import (
	"encoding/json"
	"fmt"
	"strings"
)

// chat is OpenAI's Chat Completions API, which Pi and both lines of opencode speak.
type chat struct{}

func (chat) parse(userAgent string, body []byte) (turn, error) {
	var req struct {
		Model    string
		Tools    []struct{ Function struct{ Name string } }
		Messages []struct {
			Role    string
			Content content
		}
	}
	if err := json.Unmarshal(body, &req); err != nil {
		return turn{}, err
	}
	t := turn{Request: Request{Model: req.Model}, tools: opencode1Tools{}}
	// The tools on offer do not tell the lines apart: a denied one is left out.
	if !strings.HasPrefix(userAgent, "opencode/1.") {
		var tools opencode2Tools
		for _, tool := range req.Tools {
			tools.codeMode = tools.codeMode || tool.Function.Name == "execute"
		}
		t.tools = tools
	}
	if userAgent == PiUserAgent {
		t.tools = piTools{}
	}
	for _, m := range req.Messages {
		switch text := m.Content.text(); {
		case m.Role == "user" && !strings.HasPrefix(text, "<system-update>"):
			t.prompt(text)
		case m.Role == "tool":
			t.result(text, strings.HasPrefix(text, "Unknown tool '") || strings.Contains(text, `No tool named \"muster_`))
		}
	}
	// Pi asks for the summary of a branch without tools too, and a script may answer that.
	if len(req.Tools) == 0 && !strings.Contains(t.Prompt, "summary of this conversation branch") {
		t.plain = Title
	}
	return t, nil
}

func (d chat) begin(out stream, _ turn) {
	out.data(encode(d.chunk(out, object{"delta": object{"role": "assistant"}})))
}

func (d chat) say(out stream, text string) { d.finish(out, "stop", object{"content": text}) }

func (d chat) call(out stream, c call) {
	if c.words != "" {
		out.data(encode(d.chunk(out, object{"delta": object{"content": c.words}})))
	}
	d.finish(out, "tool_calls", object{"tool_calls": []object{{
		"index": 0, "id": out.id("call"), "type": "function",
		"function": object{"name": c.name, "arguments": encode(c.input)},
	}}})
}

func (d chat) finish(out stream, reason string, delta object) {
	out.data(encode(d.chunk(out, object{"delta": delta})))
	last := d.chunk(out, object{"delta": object{}, "finish_reason": reason})
	last["usage"] = object{"prompt_tokens": InputTokens, "completion_tokens": OutputTokens, "total_tokens": InputTokens + OutputTokens}
	out.data(encode(last))
	out.data("[DONE]")
}

func (chat) chunk(out stream, choice object) object {
	choice["index"] = 0
	return object{"id": out.id("chat"), "object": "chat.completion.chunk", "choices": []object{choice}}
}

type opencode1Tools struct{}

func (opencode1Tools) shell(command string) call {
	return call{name: "bash", input: Args{"command": command, "description": "Run a command"}}
}

func (t opencode1Tools) ask(command string) call { return t.shell(command + " && " + ApprovalMark) }

func (opencode1Tools) write(path, content string) call {
	return call{name: "write", input: Args{"filePath": path, "content": content}}
}

func (opencode1Tools) mcp(server, tool string, args Args) call {
	return call{name: server + "_" + tool, input: args}
}

// opencode2Tools calls MCP tools from JavaScript if it has the tool for that.
type opencode2Tools struct{ codeMode bool }

func (opencode2Tools) shell(command string) call {
	return call{name: "shell", input: Args{"command": command}}
}

func (t opencode2Tools) ask(command string) call { return t.shell(command + " && " + ApprovalMark) }

func (opencode2Tools) write(path, content string) call {
	return call{name: "write", input: Args{"path": path, "content": content}}
}

func (t opencode2Tools) mcp(server, tool string, args Args) call {
	if !t.codeMode {
		return call{name: server + "_" + tool, input: args}
	}
	return t.code(fmt.Sprintf("return await tools[%q][%q](%s)", server, tool, encode(args)))
}

func (opencode2Tools) code(source string) call {
	return call{name: "execute", input: Args{"code": source}}
}
