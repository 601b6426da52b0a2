package opencode

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"muster/internal/board"
	"muster/internal/lenient"
	"muster/internal/proc"
	"muster/internal/provider"
	"muster/internal/session"
)

// offered is the event that opened a request, with what the plugin adds to it.
type offered struct {
	Type             string
	Properties, Data *eventData
	// Lead is the thread above the one that asks, or that one itself.
	Lead string
	Call *toolCall
}

// decision is what the plugin passes on to opencode, for the request that it offered.
type decision struct {
	// Reply is for a permission: "once", "always" or "reject".
	Reply string `json:"reply,omitempty"`
	// Reject dismisses questions.
	Reject  bool   `json:"reject,omitempty"`
	Message string `json:"message,omitempty"`
	// Answers are 1.x's, in order. Answer is 2.x's, by each field's key.
	Answers [][]string                 `json:"answers,omitempty"`
	Answer  map[string]json.RawMessage `json:"answer,omitempty"`
}

// Hold implements provider.Holder. The plugin ends the wait when opencode says that the request has closed.
func (Provider) Hold(payload []byte, from session.Origin) (*provider.Held, error) {
	event, err := lenient.Decode[offered](payload)
	if err != nil {
		return nil, err
	}
	if commandLine(proc.Args(from.Process.PID)).subcommand() == "run" {
		// A headless run settles its requests by itself.
		return nil, nil
	}
	d := cmp.Or(event.Properties, event.Data, &eventData{})
	thread := lenient.ID(cmp.Or(d.Form.Session, d.Session))
	held := &provider.Held{Thread: cmp.Or(lenient.ID(event.Lead), thread)}
	held.ID = lenient.ID(cmp.Or(d.Form.ID, d.ID))
	if held.ID == "" || thread == "" {
		return nil, errors.New("the request names no id, or no session")
	}
	if thread != held.Thread {
		held.Agent = thread
	}
	var decide func(board.Answer) decision
	switch event.Type {
	case "permission.asked":
		held.Request = d.permission(event.Call)
		if len(d.Always) > 0 {
			held.Request.Lasting = d.tool() + ": " + strings.Join(d.Always, ", ") + " (until opencode quits)"
		}
		decide = decidePermission
	case "question.asked":
		held.Request = board.OpenRequest{State: session.Waiting, Questions: d.questions(), Partial: len(d.Questions) == 0}
		held.NoReason = true
		decide = d.decideQuestions
	case "form.created":
		held.Request = board.OpenRequest{State: session.Waiting, Questions: d.questions()}
		if !d.Form.isQuestions() {
			held.Why = "This form is not one of opencode's own questions, and only its pane can fill it in."
		}
		decide = d.Form.decide
	default:
		return nil, fmt.Errorf("%q opens no request", event.Type)
	}
	held.Decision = func(a board.Answer) ([]byte, error) { return json.Marshal(decide(a)) }
	return held, nil
}

// WhyNotHeld implements provider.Holder.
func (p Provider) WhyNotHeld(*board.Session, string) string {
	if status := p.InspectHooks(""); status.Outdated != "" || len(status.Missing) > 0 {
		return "opencode's plugin is not this version's: run `muster install opencode`, and restart opencode."
	}
	return "muster's plugin is not waiting for this request. If opencode has run since before `muster install`, restart it."
}

func decidePermission(a board.Answer) decision {
	if a.ForSession {
		return decision{Reply: "always"}
	}
	if a.Allow {
		return decision{Reply: "once"}
	}
	return decision{Reply: "reject", Message: a.Reason}
}

func (r requestData) decideQuestions(a board.Answer) decision {
	if !a.Allow {
		return decision{Reject: true}
	}
	var d decision
	for i, q := range r.questions() {
		d.Answers = append(d.Answers, a.Replies[i].Words(q))
	}
	return d
}

// isQuestions reports whether a form is the question tool's. Others can have conditions, formats and secrets.
func (f form) isQuestions() bool {
	isOdd := func(field field) bool { return field.Type != "string" && field.Type != "multiselect" }
	return f.Metadata.Kind == "question" && len(f.Fields) > 0 && !slices.ContainsFunc(f.Fields, isOdd)
}

func (f form) decide(a board.Answer) decision {
	if !a.Allow {
		return decision{Reject: true, Message: a.Reason}
	}
	d := decision{Answer: map[string]json.RawMessage{}}
	for i, field := range f.Fields {
		// opencode takes an option's value, not its label.
		var byValue board.Question
		for _, option := range field.Options {
			byValue.Options = append(byValue.Options, board.Option{Label: option.Value})
		}
		values := a.Replies[i].Words(byValue)
		// Strings always encode.
		if field.Type == "multiselect" {
			d.Answer[field.Key], _ = json.Marshal(values)
		} else {
			d.Answer[field.Key], _ = json.Marshal(values[0])
		}
	}
	return d
}
