package pi

import (
	"cmp"

	"muster/internal/board"
	"muster/internal/lenient"
	"muster/internal/provider"
	"muster/internal/toolcall"
)

// Pi's own kinds of event, whose meaning depends on those before them.
const (
	// typed: text was entered, which may or may not begin a turn.
	typed board.Kind = "typed"
	// settled: the turn is over. Its State is set only if the user stopped it.
	settled board.Kind = "settled"
	// compacting and compacted surround a compaction, within a turn or apart from any.
	compacting board.Kind = "compacting"
	compacted  board.Kind = "compacted"
	// dialogOpened: an extension shows a dialog, with the title in Text.
	dialogOpened board.Kind = "dialog"
	// runnerExited: a background subagent's process has gone. Its result may follow.
	runnerExited board.Kind = "runner-exited"
)

// dialogID names the open dialog. Pi reports only the outermost.
const dialogID = "dialog"

// news is what an event holds for Fold alone.
type news struct {
	// Ending is how the turn would end if it settled now.
	Ending board.State `json:"ending,omitempty"`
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

// Events implements provider.Provider.
func (Provider) Events(data []byte, _ board.Origin) ([]board.Event, error) {
	batch, err := payloads(data)
	if err != nil {
		return nil, err
	}
	var events []board.Event
	for _, p := range batch {
		events = append(events, p.subagentEvents()...)
		events = append(events, p.runEvents()...)
		if e, n := p.leadEvent(); e.Kind != "" {
			e.Private = board.Pack(n)
			events = append(events, p.described(e))
		}
	}
	return events, nil
}

func (p payload) described(e board.Event) board.Event {
	e.Thread = board.Text(p.Ctx.Thread)
	e.Dir = lenient.Path(p.Ctx.Dir)
	e.Transcript = lenient.Path(p.Ctx.Transcript)
	e.Model = board.Text(p.Ctx.Model)
	e.Title = board.Text(cmp.Or(e.Title, p.Ctx.Name))
	e.Context = board.Context{Tokens: count(p.Ctx.Context.Tokens), Window: count(p.Ctx.Context.Window)}
	return e
}

// leadEvent returns an event without a kind for what says nothing of the lead.
func (p payload) leadEvent() (board.Event, news) {
	switch p.Type {
	case "session_start":
		return board.Event{Kind: opening(p.Reason)}, news{}
	case "session_shutdown":
		// For any other reason, a session_start follows.
		if p.Reason == "quit" {
			return board.Event{Kind: board.Closed, Quit: true}, news{}
		}
	case "session_info_changed":
		return board.Event{Kind: board.Noted, Title: p.Name}, news{}
	case "model_select", "session_tree":
		return board.Event{Kind: board.Noted}, news{}
	case "input":
		return board.Event{Kind: typed, Text: board.Text(p.Text)}, news{Scripted: p.Source == "extension"}
	case "before_agent_start":
		return p.turnStart(), news{}
	case "agent_start":
		return board.Event{Kind: board.Started}, news{Ending: board.Done}
	case "message_end":
		return p.answer()
	case "tool_execution_start":
		c := p.call()
		return board.Event{Kind: board.Progressed, Text: c.Preview}, news{Call: c}
	case "tool_execution_end":
		return board.Event{Kind: board.Progressed, Returned: true}, news{Call: call{ID: board.Text(p.CallID)}}
	case "ui_prompt_start":
		return board.Event{Kind: dialogOpened, Text: board.Excerpt(p.Title)}, news{Dialog: board.Text(p.Kind)}
	case "ui_prompt_end":
		return board.Event{Kind: board.Answered, RequestID: dialogID}, news{}
	case "agent_before_settle":
		return board.Event{Kind: board.Noted}, news{Ending: ending(p.Outcome)}
	case "agent_settled":
		if p.Aborted {
			return board.Event{Kind: settled, State: board.Idle}, news{}
		}
		return board.Event{Kind: settled}, news{}
	case "session_before_compact":
		return board.Event{Kind: compacting}, news{}
	case "session_compact", "session_compact_failed":
		return board.Event{Kind: compacted}, news{Shrunk: p.Type == "session_compact"}
	}
	return board.Event{}, news{}
}

func opening(reason string) board.Kind {
	switch reason {
	case "reload":
		return board.Noted
	case "new":
		return board.Cleared
	case "resume", "fork":
		return board.Switched
	}
	return board.Opened
}

// ending reads an answer's stopReason or a turn's outcome. It is empty for one that tells nothing.
func ending(word string) board.State {
	switch word {
	case "error":
		return board.Failed
	case "aborted":
		return board.Idle
	case "stop", "length", "toolUse", "completed":
		return board.Done
	}
	return ""
}

func (p payload) turnStart() board.Event {
	if p.MessageType == "custom" {
		return board.Event{Kind: board.Started}
	}
	e := board.Event{Kind: board.Prompted, Text: board.Text(p.Prompt)}
	provider.DemoteWakeUp(&e)
	return e
}

func (p payload) answer() (board.Event, news) {
	if p.Message.Role != "assistant" {
		return board.Event{}, news{}
	}
	n := news{Ending: ending(p.Message.StopReason)}
	if n.Ending == board.Failed {
		return board.Event{Kind: board.Noted, Text: board.Excerpt(cmp.Or(p.Message.failure(), "API error"))}, n
	}
	return board.Event{Kind: board.Noted, Text: board.Prose(p.Message.Content.text())}, n
}

func (p payload) call() call {
	in, _ := lenient.Decode[toolcall.Input](p.Args)
	return call{
		ID: board.Text(p.CallID), Tool: board.Text(p.Tool),
		Preview: in.Preview(p.Tool, p.Ctx.Dir), Permission: in.Permission(p.Tool, p.Ctx.Dir),
	}
}
