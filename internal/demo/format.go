package demo

import (
	"fmt"

	"muster/internal/actor"
	"muster/internal/provider/codex"
	"muster/internal/provider/opencode"
	"muster/internal/session"
)

// row is the JSON members of a transcript's line, without its time.
type row string

// format is how an agent writes its transcript. tokens is the size of the conversation.
type format interface {
	prompt(text string) row
	call(c call, tokens int) []row
	returned(c call) row
	answer(text string, tokens int) []row
}

type claudeFormat struct{ model string }

func (claudeFormat) prompt(text string) row {
	return row(actor.JSON(`"type":"user","message":{"content":%s}`, text))
}

func (f claudeFormat) call(c call, tokens int) []row {
	return f.response(actor.JSON(`{"type":"tool_use","id":%s,"name":%s,"input":`, c.id(), c.tool())+c.input()+"}", "tool_use", tokens)
}

func (claudeFormat) returned(c call) row {
	return row(actor.JSON(`"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":%s}]}`, c.id()))
}

func (f claudeFormat) answer(text string, tokens int) []row {
	return f.response(actor.JSON(`{"type":"text","text":%s}`, text), "end_turn", tokens)
}

func (claudeFormat) failure(text string) row {
	return row(actor.JSON(`"type":"assistant","isApiErrorMessage":true,"message":{"content":%s}`, text))
}

func (f claudeFormat) response(block, reason string, tokens int) []row {
	head := actor.JSON(`"type":"assistant","message":{"model":%s,"stop_reason":%s,`, f.model, reason)
	return []row{row(head + fmt.Sprintf(`"usage":{"input_tokens":%d},"content":[%s]}`, tokens, block))}
}

type codexFormat struct{}

func (codexFormat) prompt(text string) row {
	return row(actor.JSON(`"type":"event_msg","payload":{"type":"user_message","message":%s}`, text))
}

func (f codexFormat) call(c call, tokens int) []row {
	return f.response(actor.JSON(`"type":"function_call","call_id":%s,"name":%s,"arguments":%s`, c.id(), c.tool(), c.input()), tokens)
}

func (codexFormat) returned(c call) row {
	return row(actor.JSON(`"type":"response_item","payload":{"type":"function_call_output","call_id":%s,"output":""}`, c.id()))
}

// refused ends a call that the user has denied.
func (codexFormat) refused(c call) row {
	const aborted = `"type":"response_item","payload":{"type":"function_call_output","call_id":%s,"output":"aborted by user"}`
	return row(actor.JSON(aborted, c.id()))
}

func (f codexFormat) answer(text string, tokens int) []row {
	return f.response(actor.JSON(`"type":"message","role":"assistant","content":[{"text":%s}]`, text), tokens)
}

func (codexFormat) response(payload string, tokens int) []row {
	info := fmt.Sprintf(`"last_token_usage":{"total_tokens":%d},"total_token_usage":{"total_tokens":%d}`, tokens, 3*tokens)
	return []row{
		row(`"type":"response_item","payload":{` + payload + "}"),
		row(`"type":"event_msg","payload":{"type":"token_count","info":{"model_context_window":258400,` + info + "}}"),
	}
}

// printed returns the lines that a delegated child prints when a call begins and when it has ended.
func printed(provider session.Provider, model string, c call) (begun, ended string) {
	switch provider {
	case codex.Name:
		const item = `{"type":%s,"item":{"id":%s,"type":"command_execution","command":%s}}`
		return actor.JSON(item, "item.started", c.id(), c.subject()), actor.JSON(item, "item.completed", c.id(), c.subject())
	case opencode.Name:
		const part = `{"type":"tool_use","part":{"type":"tool","callID":%s,"tool":%s,"state":{"status":%s,"input":{"command":%s}}}}`
		return actor.JSON(part, c.id(), c.tool(), "running", c.subject()), actor.JSON(part, c.id(), c.tool(), "completed", c.subject())
	}
	claude := claudeFormat{model}
	return "{" + string(claude.call(c, 0)[0]) + "}", "{" + string(claude.returned(c)) + "}"
}
