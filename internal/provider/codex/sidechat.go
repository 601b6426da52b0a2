package codex

import (
	"bytes"
	"slices"

	"muster/internal/lenient"
	"muster/internal/session"
)

const (
	// sideChat is the type and the label of the subagent that stands for a thread opened with /side.
	sideChat = "side chat"
	// sideChatSource marks such a thread in its transcript's first row. No hook tells it from any other fork.
	sideChatSource = "tui_side_chat"
)

// mainThreadOf returns the thread beside which a side chat was opened, or "" if head is not the first line of a side chat.
func mainThreadOf(head []byte) string {
	// The row is long and every hook comes here, so only a likely one is decoded.
	if !bytes.Contains(head, []byte(sideChatSource)) {
		return ""
	}
	row, _ := lenient.Decode[transcriptRow](head)
	if row.Payload.Source != sideChatSource {
		return ""
	}
	return lenient.ID(row.Payload.ForkedFrom)
}

// asSideChat makes an event of a side chat into those of a subagent of the main thread, which keeps its row and its pane.
func asSideChat(e session.Event, main string) []session.Event {
	if e.Agent == "" {
		e.Agent = e.Thread
		e.AgentTranscript = e.Transcript
	}
	e.Thread = main
	switch e.Kind {
	case session.Opened:
		return nil
	case session.Prompted:
		e.Kind = session.Started
		e.AgentType = sideChat
		// A main thread that was only resumed has fired no hook of its own.
		return []session.Event{{Kind: session.Noted, Thread: main, Dir: e.Dir}, e}
	case session.Closed:
		e.Kind = session.Finished
		e.State = session.Idle
	}
	return []session.Event{e}
}

func isSideChat(r *session.Record, thread string) bool {
	s := r.Subagent(thread)
	return s != nil && s.Type == sideChat
}

// threadInFront returns the session's thread, or the side chat of it, whose id the title holds. It returns "" for neither.
func (t title) threadInFront(r *session.Record) string {
	if t.namesID(r.Thread) {
		return r.Thread
	}
	i := slices.IndexFunc(r.Subagents, func(s session.Subagent) bool { return s.Type == sideChat && t.namesID(s.ID) })
	if i < 0 {
		return ""
	}
	return r.Subagents[i].ID
}

// speaksFor reports whether the title's activity may be that of a request's thread: it shows only the thread in front.
func (t title) speaksFor(r *session.Record, request session.Request) bool {
	asker := r.Thread
	if isSideChat(r, request.Agent) {
		asker = request.Agent
	}
	front := t.threadInFront(r)
	return front == asker || front == "" && !t.holdsID()
}
