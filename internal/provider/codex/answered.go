package codex

import (
	"slices"

	"muster/internal/session"
	"muster/internal/store"
)

// withoutAnswered closes one earlier request of the same agent for each answer that a dashboard has sent.
// No hook marks an approval, and the pane's title goes on asking after a subagent's request was answered elsewhere.
func withoutAnswered(r *session.Record, sent []store.Sent) *session.Record {
	var closed []session.Request
	for _, answer := range sent {
		i := slices.IndexFunc(r.Requests, func(q session.Request) bool {
			return q.Agent == answer.Thread && q.At.Before(answer.At) && !slices.Contains(closed, q)
		})
		if i >= 0 {
			closed = append(closed, r.Requests[i])
		}
	}
	return r.WithoutRequests(func(q session.Request) bool { return slices.Contains(closed, q) })
}
