package script

import (
	"encoding/json"
	"slices"
	"strings"

	"muster/internal/provider"
)

// messages is Anthropic's Messages API, which Claude Code speaks.
type messages struct{}

func (messages) parse(_ string, body []byte) (turn, error) {
	var req struct {
		Model    string
		Tools    []struct{}
		Messages []struct {
			Role    string
			Content content
		}
	}
	if err := json.Unmarshal(body, &req); err != nil {
		return turn{}, err
	}
	t := turn{Request: Request{Model: req.Model}, tools: claudeTools{}}
	for _, m := range req.Messages {
		if m.Role != "user" {
			continue
		}
		var results []string
		for _, b := range m.Content {
			if b.Type == "tool_result" {
				results = append(results, b.Content.text())
			}
		}
		t.Results = append(t.Results, results...)
		// Text beside a result is the prompt that followed an interruption.
		if prompt := slices.DeleteFunc(m.Content, isClaudeAside).text(); prompt != "" || results == nil {
			t.prompt(prompt)
		}
	}
	switch {
	case len(req.Tools) == 0:
		t.plain = encode(object{"title": Title})
	case t.Prompt == "": // a task notification is nothing but asides
		t.plain = Noted
	}
	return t, nil
}

// isClaudeAside reports whether b is something Claude added to the user's words.
// A message that wakes it comes in the same form, but a script may answer that.
func isClaudeAside(b block) bool {
	return strings.HasPrefix(b.Text, "<system-reminder>") && !strings.Contains(b.Text, provider.WakeMark)
}

func (messages) begin(out stream, t turn) {
	out.event("message_start", object{"message": object{
		"id": out.id("msg"), "type": "message", "role": "assistant", "model": t.Model, "content": []any{},
		"usage": object{"input_tokens": InputTokens, "output_tokens": 1},
	}})
}

func (d messages) say(out stream, text string) {
	d.finish(out, "end_turn", object{"type": "text", "text": ""}, object{"type": "text_delta", "text": text})
}

func (d messages) call(out stream, c call) {
	d.finish(out, "tool_use",
		object{"type": "tool_use", "id": out.id("toolu"), "name": c.name, "input": object{}},
		object{"type": "input_json_delta", "partial_json": encode(c.input)})
}

func (messages) finish(out stream, reason string, start, delta object) {
	out.event("content_block_start", object{"index": 0, "content_block": start})
	out.event("content_block_delta", object{"index": 0, "delta": delta})
	out.event("content_block_stop", object{"index": 0})
	out.event("message_delta", object{"delta": object{"stop_reason": reason}, "usage": object{"output_tokens": OutputTokens}})
	out.event("message_stop", object{})
}

type claudeTools struct{}

func (claudeTools) shell(command string) call {
	return call{name: "Bash", input: Args{"command": command}}
}

func (t claudeTools) ask(command string) call { return t.shell(command + " && " + ApprovalMark) }

func (claudeTools) write(path, content string) call {
	return call{name: "Write", input: Args{"file_path": path, "content": content}}
}

// mcp skips ToolSearch: Claude runs a deferred tool that is called unloaded.
func (claudeTools) mcp(server, tool string, args Args) call {
	return call{name: "mcp__" + server + "__" + tool, input: args}
}
