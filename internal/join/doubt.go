package join

import (
	"slices"
	"time"

	"muster/internal/session"
)

// RequestDoubt is how long a request must stay open before it is known to have reached a person.
// A hook or a plugin of the user's that answers one takes a fraction of that.
const RequestDoubt = 900 * time.Millisecond

// WithoutDoubtfulRequests returns the facts as if the requests younger than doubt had not been made,
// and the time at which the first of those is beyond doubt. That is zero if there is none. It never changes f.
func (f Facts) WithoutDoubtfulRequests(now time.Time, doubt time.Duration) (sure Facts, next time.Time) {
	doubtful := func(opened time.Time) bool {
		// A clock that was set back must not hide a request for long.
		if now.Sub(opened).Abs() >= doubt {
			return false
		}
		if end := opened.Add(doubt); next.IsZero() || end.Before(next) {
			next = end
		}
		return true
	}
	sure = f
	asks := func(o Observed) bool { return len(o.Requests) > 0 || o.status().NeedsUser() }
	if !slices.ContainsFunc(f.Sessions, asks) {
		return sure, next
	}
	sure.Sessions = slices.Clone(f.Sessions)
	for i := range sure.Sessions {
		o := &sure.Sessions[i]
		// Where an agent says itself whether it waits, its requests only tell who asks and for what.
		switch status := o.status(); {
		case status == "":
			// No hook answers what a lead asks once its turn is over.
			afterTurn := func(q session.Request) bool { return q.Agent == "" && q.ID != "" && o.Turn == session.Done }
			o.Record = o.WithoutRequests(func(q session.Request) bool { return !afterTurn(q) && doubtful(q.At) })
		case status.NeedsUser() && doubtful(o.Status.At):
			o.Status = new(*o.Status)
			o.Status.State = session.Working
		}
	}
	return sure, next
}
