package join

import (
	"testing"
	"time"

	"muster/internal/session"
)

func TestARequestShowsOnceItIsBeyondDoubt(t *testing.T) {
	now := time.Now()
	young, old := now.Add(-RequestDoubt/3), now.Add(-RequestDoubt)
	for name, c := range map[string]struct {
		asked  time.Time
		status *Status
		want   session.State
		next   time.Time
	}{
		"young":                       {asked: young, want: session.Working, next: young.Add(RequestDoubt)},
		"old":                         {asked: old, want: session.Blocked},
		"the clock was set back":      {asked: now.Add(time.Hour), want: session.Blocked},
		"a young wait, an old hook":   {old, &Status{State: session.Blocked, At: young}, session.Working, young.Add(RequestDoubt)},
		"an old wait, its hook later": {young, &Status{State: session.Blocked, At: old}, session.Blocked, time.Time{}},
	} {
		t.Run(name, func(t *testing.T) {
			record := &session.Record{Turn: session.Working,
				Requests: []session.Request{{State: session.Blocked, Text: "Allow: rm", At: c.asked}}}
			facts := Facts{Sessions: []Observed{{Record: record, Alive: true, Status: c.status}}}
			sure, next := facts.WithoutDoubtfulRequests(now, RequestDoubt)
			got := sure.Sessions[0].session(now)
			if got.State != c.want || !next.Equal(c.next) || (got.Preview == "Allow: rm") != (c.want == session.Blocked) {
				t.Errorf("got %s, %q, until %v; want %s until %v", got.State, got.Preview, next, c.want, c.next)
			}
			if state := facts.Sessions[0].session(now).State; state != session.Blocked {
				t.Errorf("the facts themselves now say %s", state)
			}
		})
	}
}

func TestAPauseHoldsUntilSoonAfterItsReset(t *testing.T) {
	since := time.Date(2026, time.March, 2, 16, 0, 0, 0, time.Local)
	for want, until := range map[string]time.Time{
		"Paused by the usage limit":                   {},
		"Paused until 21:00 by the usage limit":       since.Add(5 * time.Hour),
		"Paused until Mar 4 16:00 by the usage limit": since.AddDate(0, 0, 2),
	} {
		pause := session.Pause{Since: since, Until: until}
		end := session.Latest(since, until)
		if pause.Preview() != want || !pause.Holds(end.Add(2*time.Minute)) || pause.Holds(end.Add(time.Hour)) {
			t.Errorf("%q, which should be %q, does not end soon after %v", pause.Preview(), want, end)
		}
	}
}
