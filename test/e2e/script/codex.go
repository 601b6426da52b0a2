package script

import (
	"encoding/json"
	"fmt"
	"strings"
)

// responses is OpenAI's Responses API, which Codex speaks.
type responses struct{}

func (responses) parse(_ string, body []byte) (turn, error) {
	var req struct {
		Model string
		Text  struct{ Format *struct{} }
		Input []struct {
			Type, Role      string
			Content, Output content
		}
	}
	if err := json.Unmarshal(body, &req); err != nil {
		return turn{}, err
	}
	t := turn{Request: Request{Model: req.Model}, tools: codexTools{}}
	for _, item := range req.Input {
		switch {
		case item.Role == "user":
			t.prompt(item.Content.text())
		case item.Type == "agent_message":
			// Only a subagent's task is a prompt; its report to the parent is not.
			if text := item.Content.text(); strings.HasPrefix(text, "Message Type: NEW_TASK") {
				t.prompt(text)
			}
		case strings.HasSuffix(item.Type, "_output"):
			text := codexResult(item.Output)
			t.result(text, strings.Contains(text, "TypeError: tools.mcp__"))
		}
	}
	if req.Text.Format != nil {
		t.plain = encode(object{"title": Title})
	}
	return t, nil
}

// codexResult drops the status block that Codex puts ahead of a script's output,
// so that a result reads the same from every agent.
func codexResult(output content) string {
	if len(output) > 0 && strings.HasPrefix(output[0].Text, "Script completed\n") {
		output = output[1:]
	}
	return output.text()
}

func (responses) begin(out stream, _ turn) {
	out.event("response.created", object{"response": object{"id": out.id("resp")}})
}

func (d responses) say(out stream, text string) {
	d.finish(out, object{
		"type": "message", "role": "assistant", "id": out.id("msg"),
		"content": []object{{"type": "output_text", "text": text}},
	})
}

func (d responses) call(out stream, c call) {
	item := object{"call_id": out.id("call"), "name": c.name}
	if namespace, name, ok := strings.Cut(c.name, "."); ok {
		item["namespace"], item["name"] = namespace, name
	}
	if c.code != "" {
		item["type"], item["input"] = "custom_tool_call", c.code
	} else {
		item["type"], item["arguments"] = "function_call", encode(c.input)
	}
	d.finish(out, item)
}

func (responses) finish(out stream, item object) {
	out.event("response.output_item.done", object{"item": item})
	out.event("response.completed", object{"response": object{
		"id":    out.id("resp"),
		"usage": object{"input_tokens": InputTokens, "output_tokens": OutputTokens, "total_tokens": InputTokens + OutputTokens},
	}})
}

// codexTools calls every tool from JavaScript, as Codex's current models do.
type codexTools struct{}

// exec runs code to its end. By default Codex returns to the model after 30 s,
// and the script would move on while the step still ran.
func (codexTools) exec(format string, args ...any) call {
	return call{name: "exec", code: "// @exec: {\"yield_time_ms\": 3600000}\n" + fmt.Sprintf(format, args...)}
}

// command polls, because exec_command too returns early from a long command.
func (t codexTools) command(input Args) call {
	return t.exec(`let r = await tools.exec_command(%s), output = r.output
while (r.session_id != null) {
  r = await tools.write_stdin({session_id: r.session_id, chars: ""})
  output += r.output
}
text(output)`, encode(input))
}

func (t codexTools) code(source string) call { return t.exec("%s", source) }

func (t codexTools) shell(command string) call { return t.command(Args{"cmd": command}) }

func (t codexTools) ask(command string) call {
	return t.command(Args{"cmd": command, "sandbox_permissions": "require_escalated", "justification": "The script asks."})
}

func (t codexTools) write(path, content string) call {
	lines := "+" + strings.ReplaceAll(strings.TrimSuffix(content, "\n"), "\n", "\n+")
	patch := fmt.Sprintf("*** Begin Patch\n*** Add File: %s\n%s\n*** End Patch", path, lines)
	return t.exec("text(await tools.apply_patch(%s))", encode(patch))
}

func (t codexTools) mcp(server, tool string, args Args) call {
	name := strings.ReplaceAll("mcp__"+server+"__"+tool, "-", "_")
	return t.exec("for (const part of (await tools.%s(%s)).content) text(part.text)", name, encode(args))
}
