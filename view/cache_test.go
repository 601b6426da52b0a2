package view_test

import (
	"testing"
	"time"

	"muster/internal/board"
	"muster/internal/session"
	"muster/test/stage"
	"muster/view"
)

func TestTheCacheKeepsUpWithTheTime(t *testing.T) {
	// Its own clock says "1h" throughout, while its silence grows and its limit is reset.
	silent := newSession(stage.Claude, "Silent", session.Working, "Bash make")
	silent.Since, silent.UpdatedAt = ago(3600), ago(100)
	silent.RateLimits = []session.RateLimit{{Window: "5h", UsedPercent: 90, ResetsAt: ago(-30)}}
	silent.Usage.Tokens = 1000
	snapshot := board.Snapshot{Cards: append(shop(session.Working, running()), card("other", "main", silent))}
	theme := view.NewTheme(false)
	for _, width := range []int{40, 120} {
		s := view.Screen{Width: width, Snapshot: snapshot, Cursor: silent.ID, Rows: view.Rows(snapshot, view.Layout{Width: width})}
		cached := s
		cached.Cache = &view.RowCache{}
		for passed := time.Duration(0); passed < 6*time.Minute; passed += 20 * time.Second {
			s.Now = ago(0).Add(passed)
			cached.Now = s.Now
			if got, want := theme.Frame(cached), theme.Frame(s); got != want {
				t.Fatalf("after %v the cache gave:\n%s\nwant:\n%s", passed, got, want)
			}
		}
	}
}
