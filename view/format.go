package view

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"muster/internal/session"
)

const (
	// slowRedraw is how often times in minutes are brought up to date.
	slowRedraw = 20 * time.Second
	day        = 24 * time.Hour
)

// shortDuration writes a duration in at most three cells.
func shortDuration(d time.Duration) string {
	d = min(max(d, 0), 99*day)
	switch {
	case d < time.Minute:
		return strconv.Itoa(int(d/time.Second)) + "s"
	case d < time.Hour:
		return strconv.Itoa(int(d/time.Minute)) + "m"
	case d < day:
		return strconv.Itoa(int(d/time.Hour)) + "h"
	}
	return strconv.Itoa(int(d/day)) + "d"
}

// times returns when the row's clock started and, if it has, when it stopped.
func (r Row) times() (from, to time.Time) {
	switch r.Kind {
	case SessionRow:
		return r.Session.Since, time.Time{}
	case GroupRow:
		if r.Group.State == session.Waiting {
			return r.Group.UpdatedAt, time.Time{}
		}
		from, to = r.Group.StartedAt, r.Group.UpdatedAt
	case AgentRow:
		if r.Agent.State.NeedsUser() {
			return r.Agent.UpdatedAt, time.Time{}
		}
		from, to = r.Agent.StartedAt, r.Agent.UpdatedAt
	}
	switch {
	case r.State().Live():
		return from, time.Time{}
	case to.IsZero():
		return time.Time{}, time.Time{}
	}
	return from, to
}

// clock is a duration, as "4m", for a row that works or has worked. It is an age, as "4m ago", for one that rests or waits.
func (r Row) clock(now time.Time) string {
	from, to := r.times()
	switch {
	case from.IsZero(), r.Card.Stale && to.IsZero():
		return ""
	case !to.IsZero():
		return shortDuration(to.Sub(from))
	case r.works():
		return shortDuration(now.Sub(from))
	case now.Sub(from) < time.Minute:
		return "now"
	}
	return shortDuration(now.Sub(from)) + " ago"
}

// works reports whether the row's clock runs. A group works on while one of its agents waits.
func (r Row) works() bool {
	state := r.State()
	return state == session.Working || r.Kind == GroupRow && state == session.Blocked
}

// RedrawInterval returns how often the rows must be redrawn for their times to be right.
func RedrawInterval(rows []Row, now time.Time) time.Duration {
	for _, r := range rows {
		from, _ := r.times()
		countsSeconds := !from.IsZero() && r.works() && now.Sub(from) < time.Minute+time.Second
		if countsSeconds {
			return time.Second
		}
	}
	return slowRedraw
}

// shortCount writes a count in at most five cells.
func shortCount(n int) string {
	switch {
	case n <= 0:
		return ""
	case n < 1000:
		return strconv.Itoa(n)
	case n < 99_950:
		return fmt.Sprintf("%.1fk", float64(n)/1e3)
	case n < 999_500:
		return fmt.Sprintf("%.0fk", float64(n)/1e3)
	case n < 99_950_000:
		return fmt.Sprintf("%.1fM", float64(n)/1e6)
	}
	return fmt.Sprintf("%.0fM", min(float64(n)/1e6, 9999))
}

// shortModel drops the parts of a model's id that tell no two rows apart.
func (t *Theme) shortModel(id string) string {
	id = id[strings.LastIndex(id, "/")+1:]
	for _, prefix := range t.modelPrefixes {
		id = strings.TrimPrefix(id, prefix)
	}
	id, _, _ = strings.Cut(id, "[")
	if name, date, dated := strings.Cut(id, "-20"); dated && len(date) == len("YYMMDD") {
		return name
	}
	return id
}
