package attention

import (
	"context"
	"errors"
	"slices"
	"time"

	"muster/internal/board"
	"muster/internal/disk"
	"muster/internal/feed"
	"muster/internal/join"
	"muster/internal/session"
	"muster/internal/store"
)

const (
	// headStart lets an open dashboard, which may be where the user is, alert first.
	headStart = 200 * time.Millisecond
	// longestPause is what the time between two looks grows to.
	longestPause = time.Second
	// patience covers the user's own hooks and an automatic review, either of which can hold back an ending or a request.
	patience = 2 * time.Minute
	// backlog is how old news may be, since a lead that is busy hears late that its run has ended.
	backlog = 10 * time.Minute
)

// Announcer does a dashboard's alerting and marking for a moment, after a hook or a supervisor has had news.
type Announcer struct {
	Feed    *feed.Feed
	Alerter Alerter
	Marker  Marker
}

// Announce looks at the board until the session or task with that id is in no doubt.
// However fast its news comes, it has one announcer at work and one waiting.
func (a *Announcer) Announce(ctx context.Context, id string) error {
	s := a.Alerter.Store
	if !pause(ctx, headStart) || !disk.Stat(s.Root).Exists() {
		return nil
	}
	leaveQueue, err := s.Lock("announce-next-"+store.Key(id), 0)
	if errors.Is(err, store.ErrBusy) {
		return nil
	} else if err != nil {
		return err
	}
	unlock, err := s.Lock("announce-"+store.Key(id), 2*patience)
	leaveQueue()
	if err != nil {
		return err
	}
	defer unlock()
	return a.follow(ctx, id)
}

func (a *Announcer) follow(ctx context.Context, id string) (faults error) {
	a.Alerter.Backlog = backlog
	a.Feed.DoubtFor(join.RequestDoubt + headStart)
	s := a.Alerter.Store
	for began := time.Now(); disk.Stat(s.Root).Exists(); {
		record, err := store.Read[session.Record](s.Path(store.Sessions, id))
		a.Feed.Once()
		b := a.Feed.Sure()
		waited := time.Since(began)
		last := err != nil || !inDoubt(record, b) || waited > patience
		faults = errors.Join(faults, a.Marker.Expect(b))
		if last {
			faults = errors.Join(faults, a.Marker.Update(b))
		}
		faults = errors.Join(faults, a.Alerter.Alert(ctx, b))
		if last || !pause(ctx, min(headStart+waited/10, longestPause)) {
			break
		}
	}
	return faults
}

// inDoubt reports whether the hooks have told of a request or an ending that the board does not yet believe.
func inDoubt(r *session.Record, b board.Snapshot) bool {
	for _, s := range b.Sessions() {
		if s.ID != r.ID || s.State == session.Exited || s.State.NeedsUser() {
			continue
		}
		justAsked := slices.ContainsFunc(r.Requests, func(q session.Request) bool { return time.Since(q.At).Abs() < 2*join.RequestDoubt })
		groupWorks := slices.ContainsFunc(s.Groups, func(g *board.Group) bool { return g.State.Live() })
		othersWork := groupWorks || board.Count(s.Subagents).Live() > 0
		ended := r.Turn != session.Working && !othersWork
		return justAsked || s.State == session.Working && (len(r.Requests) > 0 || ended)
	}
	return false
}

// pause reports whether it lasted its time.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
