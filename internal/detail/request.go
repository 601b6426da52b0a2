package detail

import (
	"encoding/json"
	"slices"
	"strings"

	"muster/internal/board"
	"muster/internal/lenient"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/text"
	"muster/internal/toolcall"
	"muster/internal/transcript"
)

// asks returns a test for the agent that made a request.
func asks(request session.Request) func(*board.Agent) bool {
	return func(a *board.Agent) bool { return request.Agent != "" && a.Thread == request.Agent }
}

// sessionRequests returns what a session and its agents wait for. lead is the lead's story.
func (r Reader) sessionRequests(s *board.Session, lead transcript.Story) []board.OpenRequest {
	if !s.State.NeedsUser() {
		return nil
	}
	var requests []board.OpenRequest
	for _, request := range s.Requests {
		if request.Agent == "" {
			requests = append(requests, inFull(request, lead)...)
		} else {
			requests = append(requests, r.agentRequest(request, asker(s, request))...)
		}
	}
	if len(s.Requests) == 0 && len(lead.Open) > 0 {
		// No hook has said which call it is. Calls are put to the user in order.
		guess := toolcall.Request(lead.Open[0].Tool, lead.Open[0].Args)
		guess.Partial = len(lead.Open) > 1 || len(s.Subagents)+len(s.Groups) > 0
		requests = append(requests, harmless(guess, session.Request{State: s.State, At: s.Since}))
	}
	return requests
}

// asker returns the agent that made a request, though it may have no row yet.
func asker(session *board.Session, request session.Request) board.Subject {
	for _, group := range session.Groups {
		if i := slices.IndexFunc(group.Agents, asks(request)); i >= 0 {
			return board.Subject{Session: session, Group: group, Agent: group.Agents[i]}
		}
	}
	if i := slices.IndexFunc(session.Subagents, asks(request)); i >= 0 {
		return board.Subject{Session: session, Agent: session.Subagents[i]}
	}
	return board.Subject{Session: session, Agent: &board.Agent{Thread: request.Agent, Label: "subagent"}}
}

// AskerLabel names the subagent with a thread. The lead, whose thread is empty, has no label.
func AskerLabel(s *board.Session, thread string) string {
	if thread == "" {
		return ""
	}
	return asker(s, session.Request{Agent: thread}).Agent.Label
}

// Request returns one of a session's requests in full, as far as the transcripts tell it.
func (r Reader) Request(session *board.Session, request session.Request) []board.OpenRequest {
	if request.Agent != "" {
		return r.agentRequest(request, asker(session, request))
	}
	return inFull(request, r.story(provider.Conversation{Record: session.Record}))
}

func (r Reader) agentRequest(request session.Request, s board.Subject) []board.OpenRequest {
	requests := inFull(request, r.story(conversationOf(s)))
	for i := range requests {
		requests[i].Agent = s.Agent.Label
	}
	return requests
}

// inFull finds a request in its asker's story. A record holds only a summary, so
// where several open calls fit that, all are returned: none may pass for another.
func inFull(request session.Request, story transcript.Story) []board.OpenRequest {
	if request.ID == session.OwnDialog {
		return []board.OpenRequest{harmless(board.OpenRequest{Text: request.Text, Partial: true}, request)}
	}
	for _, e := range story.Asked {
		if e.ID == request.ID && e.Request != nil {
			return []board.OpenRequest{harmless(withCommand(e, story.Open), request)}
		}
	}
	var found []board.OpenRequest
	for _, call := range story.Open {
		if toolcall.Summarises(request.Text, call.Tool, call.Args, call.Dir) {
			found = append(found, harmless(toolcall.Request(call.Tool, call.Args), request))
		}
	}
	if len(found) > 0 {
		return found
	}
	partial := board.OpenRequest{Text: request.Text, Partial: true}
	for _, call := range story.Open {
		// A call whose input is free text is a script, from within which the request may have come.
		var script string
		if json.Unmarshal(call.Args, &script) == nil && script != "" {
			partial.Text += "\n\n" + call.Tool + ":\n" + script
		}
	}
	return []board.OpenRequest{harmless(partial, request)}
}

// withCommand returns a request that was made apart from its call, with that call's whole command.
func withCommand(asked transcript.Entry, open []transcript.Entry) board.OpenRequest {
	whole := *asked.Request
	for _, call := range open {
		in, _ := lenient.Decode[toolcall.Input](call.Args)
		if call.ID != asked.Call || asked.Call == "" || in.Command == "" {
			continue
		}
		// A piece that is not in the command, such as a folder outside the project, is what is asked about.
		pieces := slices.DeleteFunc(strings.Split(whole.Text, "\n"), func(piece string) bool { return strings.Contains(in.Command, piece) })
		whole.Text = strings.Join(append([]string{in.Command}, pieces...), "\n")
	}
	return whole
}

// harmless makes a whole request fit to print, and adds what the record says of it.
func harmless(whole board.OpenRequest, request session.Request) board.OpenRequest {
	whole.State = request.State
	whole.At = request.At
	return whole.Harmless()
}

// answered returns what dashboards have sent to a row and to those below it.
func (r Reader) answered(s board.Subject) (answers []board.SentAnswer) {
	for _, sent := range r.Store.Answers(s.Session.ID) {
		if !s.Covers(sent.Thread) {
			continue
		}
		for _, content := range []*string{&sent.Thread, &sent.Agent, &sent.Request, &sent.Answer} {
			*content = text.Lines(*content)
		}
		answers = append(answers, sent.SentAnswer)
	}
	return answers
}
