package pi

import (
	"cmp"

	"muster/internal/lenient"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/text"
	"muster/internal/toolcall"
)

// Pi's own kinds of event, whose meaning depends on those before them.
const (
	// typed: text was entered, which may or may not begin a turn.
	typed session.Kind = "typed"
	// settled: the turn is over. Its State is set only if the user stopped it.
	settled session.Kind = "settled"
	// commanded: the user runs a command of their own, with !. No event tells of its end.
	commanded session.Kind = "commanded"
	// compacting and compacted surround a compaction or a summary, within a turn or apart from any.
	compacting session.Kind = "compacting"
	compacted  session.Kind = "compacted"
	// dialogOpened: an extension shows a dialog, with the title in Text.
	dialogOpened session.Kind = "dialog"
	// runnerExited: a background subagent's process has gone. Its result may follow.
	runnerExited session.Kind = "runner-exited"
)

// dialogID names the open dialog. Pi reports only the outermost.
const dialogID = "dialog"

// news is what an event holds for Fold alone.
type news struct {
	// Ending is how the turn would end if it settled now.
	Ending session.State `json:"ending,omitempty"`
	// Call is the tool call that begins or ends, or that a subagent runs in.
	Call call `json:"call,omitzero"`
	// Dialog is the kind of dialog.
	Dialog string `json:"dialog,omitempty"`
	// Scripted means that an extension entered the text.
	Scripted bool `json:"scripted,omitempty"`
	// Shrunk means that a compaction succeeded.
	Shrunk bool `json:"shrunk,omitempty"`
	// RunDir is the folder of a background subagent.
	RunDir string `json:"run_dir,omitempty"`
}

// call is a tool call, with the words for it while it runs and while it waits for approval.
type call struct {
	ID         string `json:"id"`
	Tool       string `json:"tool,omitempty"`
	Preview    string `json:"preview,omitempty"`
	Permission string `json:"permission,omitempty"`
}

// Events implements Spec.Events.
func (Provider) Events(data []byte, from session.Origin) ([]session.Event, error) {
	batch, err := payloads(data)
	if err != nil {
		return nil, err
	}
	var events []session.Event
	for _, p := range batch {
		events = append(events, p.subagentEvents()...)
		events = append(events, p.runEvents()...)
		if e, n := p.leadEvent(); e.Kind != "" {
			e.Quit = e.Quit && !provider.LostItsPane(from)
			e.Private = session.Pack(n)
			events = append(events, p.described(e))
		}
	}
	return events, nil
}

func (p payload) described(e session.Event) session.Event {
	e.Thread = text.Line(p.Ctx.Thread)
	e.Dir = lenient.Path(p.Ctx.Dir)
	e.Transcript = lenient.Path(p.Ctx.Transcript)
	e.Model = text.Line(p.Ctx.Model)
	e.Title = text.Line(cmp.Or(e.Title, p.Ctx.Name))
	e.Context = session.Context{Tokens: count(p.Ctx.Context.Tokens), Window: count(p.Ctx.Context.Window)}
	return e
}

// leadEvent returns an event without a kind for what says nothing of the lead.
func (p payload) leadEvent() (session.Event, news) {
	switch p.Type {
	case "session_start":
		return session.Event{Kind: opening(p.Reason)}, news{}
	case "session_shutdown":
		// For any other reason, a session_start follows.
		if p.Reason == "quit" {
			return session.Event{Kind: session.Closed, Quit: true}, news{}
		}
	case "session_info_changed":
		return session.Event{Kind: session.Noted, Title: p.Name}, news{}
	case "model_select":
		return session.Event{Kind: session.Noted}, news{}
	case "user_bash":
		return session.Event{Kind: commanded, Text: text.Excerpt("!" + p.Command)}, news{}
	case "session_before_tree":
		return session.Event{Kind: compacting, Text: "Summarizing the branch"}, news{}
	case "input":
		return session.Event{Kind: typed, Text: text.Line(p.Text)}, news{Scripted: p.Source == "extension"}
	case "before_agent_start":
		return p.turnStart(), news{}
	case "agent_start":
		return session.Event{Kind: session.Started}, news{Ending: session.Done}
	case "message_end":
		return p.answer()
	case "tool_execution_start":
		c := p.call()
		return session.Event{Kind: session.Progressed, Text: c.Preview}, news{Call: c}
	case "tool_execution_end":
		return session.Event{Kind: session.Progressed, Returned: true}, news{Call: call{ID: text.Line(p.CallID)}}
	case "ui_prompt_start":
		return session.Event{Kind: dialogOpened, Text: text.Excerpt(p.Title)}, news{Dialog: text.Line(p.Kind)}
	case "ui_prompt_end":
		return session.Event{Kind: session.Answered, RequestID: dialogID}, news{}
	case "agent_before_settle":
		return session.Event{Kind: session.Noted}, news{Ending: ending(p.Outcome)}
	case "agent_settled":
		if p.Aborted {
			return session.Event{Kind: settled, State: session.Idle}, news{}
		}
		return session.Event{Kind: settled}, news{}
	case "session_before_compact":
		return session.Event{Kind: compacting, Text: "Compacting the conversation"}, news{}
	case "session_compact", "session_compact_failed", "session_tree":
		return session.Event{Kind: compacted}, news{Shrunk: p.Type == "session_compact"}
	}
	return session.Event{}, news{}
}

func opening(reason string) session.Kind {
	switch reason {
	case "reload":
		return session.Noted
	case "new":
		return session.Cleared
	case "resume", "fork":
		return session.Switched
	}
	return session.Opened
}

// ending reads an answer's stopReason or a turn's outcome. It is empty for one that tells nothing.
func ending(word string) session.State {
	switch word {
	case "error":
		return session.Failed
	case "aborted":
		return session.Idle
	case "stop", "length", "toolUse", "completed":
		return session.Done
	}
	return ""
}

func (p payload) turnStart() session.Event {
	if p.MessageType == "custom" {
		return session.Event{Kind: session.Started}
	}
	e := session.Event{Kind: session.Prompted, Text: text.Line(p.Prompt)}
	provider.DemoteWakeUp(&e)
	return e
}

func (p payload) answer() (session.Event, news) {
	if p.Message.Role != "assistant" {
		return session.Event{}, news{}
	}
	n := news{Ending: ending(p.Message.StopReason)}
	if n.Ending == session.Failed {
		return session.Event{Kind: session.Noted, Text: text.Excerpt(cmp.Or(p.Message.failure(), "API error"))}, n
	}
	return session.Event{Kind: session.Noted, Text: text.Prose(p.Message.Content.text())}, n
}

func (p payload) call() call {
	in, _ := lenient.Decode[toolcall.Input](p.Args)
	return call{
		ID: text.Line(p.CallID), Tool: text.Line(p.Tool),
		Preview: in.Preview(p.Tool, p.Ctx.Dir), Permission: in.Permission(p.Tool, p.Ctx.Dir),
	}
}
