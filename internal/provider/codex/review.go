package codex

import (
	"slices"

	"muster/internal/provider"
	"muster/internal/session"
)

const (
	// sentToReview is a request for permission that a model answers in the user's place.
	sentToReview session.Kind = "sent-to-review"
	// named gives a subagent its label, before or after its own first hook.
	named session.Kind = "named"
)

// memory is what a record keeps for Codex alone.
type memory struct {
	// InReview holds each agent's request of that kind until its next event. It needs nobody unless the pane says so.
	InReview []session.Request `json:"in_review,omitempty"`
}

// reviewedByModel reports whether a turn's requests go to the automatic review.
func reviewedByModel(transcript, turn string) bool {
	context := latestTurnContext(transcript).Payload
	return context.Turn == turn && slices.Contains([]string{"auto_review", "guardian_subagent"}, context.Reviewer)
}

// Fold implements Spec.Fold.
func (Provider) Fold(r *session.Record, e session.Event) {
	m := session.Unpack[memory](r.Private)
	switch {
	case e.Kind == named && r.Subagent(e.Agent) == nil:
		e.Kind = session.Started
	case e.Kind == named:
		r.Subagent(e.Agent).Label = e.Title
		return
	case e.Kind == session.Progressed && e.Agent == "" && r.Turn != session.Working && e.TurnID != r.TurnID:
		// The turn has begun with no prompt.
		r.PromptAt = e.At
	}
	if e.Kind != session.Noted {
		m.InReview = slices.DeleteFunc(m.InReview, func(q session.Request) bool { return q.Agent == e.Agent })
	}
	if e.Kind == sentToReview {
		request := session.Request{Agent: e.Agent, State: e.State, Text: e.Text, At: e.At}
		m.InReview = session.Newest(append(m.InReview, request), session.MaxSubagents)
		e.Kind = session.Progressed
		e.Text = ""
	}
	r.Apply(e)
	r.Private = session.Pack(m)
}

// noticeHandover opens a request that the review has passed on to the user, for as long as the pane's title asks for them.
func (progress *search) noticeHandover(s provider.BoundSession, survey provider.Survey, check bool) {
	inReview := slices.DeleteFunc(session.Unpack[memory](s.Private).InReview, func(q session.Request) bool {
		return q.Agent == "" && s.Turn != session.Working || s.Activity[q.Agent].Final
	})
	if len(inReview) == 0 || len(s.Requests) > 0 {
		progress.handedOver = session.Request{}
		return
	}
	request := inReview[len(inReview)-1]
	if check {
		progress.handedOver = session.Request{}
		if title(s.PaneTitle(survey)).asks() {
			progress.handedOver = request
		}
	}
	if progress.handedOver.At.Equal(request.At) {
		s.Record = s.Clone()
		s.Requests = append(s.Requests, request)
	}
}
