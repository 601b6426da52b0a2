// Package feed runs muster's sources and joins what they report into snapshots.
// Once gives the board as it is now, and Run follows it.
package feed

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"muster/hookrecv"
	"muster/indexer"
	"muster/internal/board"
	"muster/internal/git"
	"muster/internal/join"
	"muster/internal/panes"
	"muster/internal/provider"
	"muster/internal/remote"
	"muster/internal/store"
	"muster/internal/text"
)

// countPatience is how long Once reads on in long transcripts. The next call goes on from there.
const countPatience = time.Second

// FirstDraw is the time that the first board is given to reach the screen, before tmux is asked anything.
const FirstDraw = 20 * time.Millisecond

// Feed is the pipeline from a state directory to snapshots: the receiver, the
// indexer, then cards and panes. Each stage passes on whole facts, so a
// snapshot never pairs a new record with an old summary.
type Feed struct {
	// Hints, if set, adds notices.
	Hints func(join.Facts) []string
	// Installed, if set, is asked for Snapshot.Installed.
	Installed func() bool
	// Hosts are the remote hosts whose cards are added.
	Hosts []remote.Host

	store     store.Store
	providers provider.Set
	receiver  *hookrecv.Receiver
	indexer   *indexer.Indexer
	binder    panes.Binder
	joiner    join.Joiner
	// seating is nil unless the user is followed.
	seating     *seating
	checkouts   map[string]*git.Checkout
	worked      store.Mirror[board.Worked]
	git         gitFacts
	suspensions map[string]suspension
	// doubt is how long Run waits to be sure of a request.
	doubt time.Duration
	// indexed are the latest facts, facts the same with their cards and panes, and local is the board made of those.
	indexed join.Facts
	facts   join.Facts
	local   board.Snapshot
	reports []remote.Report
}

// New returns a feed of what s holds.
func New(s store.Store, providers provider.Set) *Feed {
	return &Feed{
		store: s, providers: providers,
		receiver: hookrecv.NewReceiver(s, providers), indexer: indexer.New(s, providers), binder: panes.NewBinder(s, providers),
		worked: store.Mirror[board.Worked]{Dir: s.Dir(store.Worked)}, doubt: join.RequestDoubt,
	}
}

// HooksOnly leaves out the sessions that have not reported to this state directory.
func (f *Feed) HooksOnly() *Feed {
	f.indexer.HooksOnly = true
	f.binder.HooksOnly = true
	return f
}

// Brief leaves out runs that are over, for a caller that wants only the sessions' states.
func (f *Feed) Brief() *Feed {
	f.indexer.Brief = true
	return f
}

// WithFigures adds git's facts to the cards, and makes Once wait for the usage of long sessions.
func (f *Feed) WithFigures() *Feed {
	f.indexer.CountFor = countPatience
	f.git = newGitFacts(f.store)
	return f
}

// WithPullRequests adds them to a feed with figures. Only Run calls gh, and Once shows what a dashboard has lately been told.
func (f *Feed) WithPullRequests(wanted bool) *Feed {
	f.git.withPulls = wanted
	return f
}

// WithLeftCards asks git only about the cards that have no sessions, which stay while they hold work.
func (f *Feed) WithLeftCards() *Feed {
	f.git = newGitFacts(f.store)
	f.git.onlyLeft = true
	return f
}

// CheckEvery sets how often Run looks for what raises no event, in place of once a second.
func (f *Feed) CheckEvery(interval time.Duration) *Feed {
	f.receiver.CheckEvery = interval
	return f
}

// DoubtFor sets how long Run waits to be sure of a request, in place of join.RequestDoubt.
func (f *Feed) DoubtFor(doubt time.Duration) *Feed {
	f.doubt = doubt
	return f
}

// Once returns the board as it is now, with even the newest request.
func (f *Feed) Once() board.Snapshot {
	f.reports = make([]remote.Report, len(f.Hosts))
	var asking sync.WaitGroup
	for i, host := range f.Hosts {
		asking.Go(func() { f.reports[i] = host.Once(context.Background()) })
	}
	f.take(f.indexer.Index(f.receiver.Check()))
	f.join(f.facts, time.Now())
	if len(f.git.cards) > 0 {
		f.git.lookAtAll()
		f.redescribe()
	}
	asking.Wait()
	return f.snapshot()
}

// Sure returns the board that Once last read, without the requests that a hook may yet answer.
func (f *Feed) Sure() board.Snapshot {
	f.joinWhatIsSure()
	return f.snapshot()
}

// Run gives each consumer the board at once and then on each change, until ctx
// ends. While one is busy, only the newest snapshot waits for it. A panic in any
// stage comes back as an error, so that the caller can restore the terminal.
func (f *Feed) Run(ctx context.Context, consumers ...func(board.Snapshot)) error {
	if f.seating != nil {
		defer f.seating.leave()
	}
	group, ctx := errgroup.WithContext(ctx)
	start := func(stage func()) {
		group.Go(func() (err error) {
			defer func() {
				if cause := recover(); cause != nil {
					err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
				}
			}()
			stage()
			return nil
		})
	}
	records := make(chan join.Facts)
	indexed := make(chan join.Facts)
	reports := make(chan remote.Report)
	start(func() { f.receiver.Run(ctx, records) })
	start(func() { f.indexer.Run(ctx, records, indexed) })
	f.reports = make([]remote.Report, len(f.Hosts))
	for _, host := range f.Hosts {
		start(func() { host.Watch(ctx, reports) })
	}
	mailboxes := make([]chan board.Snapshot, len(consumers))
	for i, consume := range consumers {
		mailboxes[i] = make(chan board.Snapshot, 1)
		start(func() {
			for snapshot := range mailboxes[i] {
				consume(snapshot)
			}
		})
	}
	f.git.looks, f.git.answers = make(chan gitLook, 1), make(chan gitAnswer, 1)
	f.git.pullsAsks = make(chan pullsAsk)
	defer f.git.dropWork()
	start(func() { f.git.servePulls(ctx) })
	start(func() { f.git.serve(ctx) })
	start(func() { f.publish(ctx, indexed, reports, mailboxes) })
	return group.Wait()
}

func (f *Feed) publish(ctx context.Context, indexed <-chan join.Facts, reports <-chan remote.Report, mailboxes []chan board.Snapshot) {
	for _, mailbox := range mailboxes {
		defer close(mailbox)
	}
	var last board.Snapshot
	var doubtEnds, seatsDue <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case facts := <-indexed:
			if f.seating != nil && last.Version == 0 {
				seatsDue = time.After(FirstDraw)
			}
			f.take(facts)
			doubtEnds = f.joinWhatIsSure()
		case <-seatsDue:
			f.take(f.indexed)
			doubtEnds = f.joinWhatIsSure()
		case <-doubtEnds:
			f.askPanesAgain()
			doubtEnds = f.joinWhatIsSure()
		case <-f.git.advance():
		case answer := <-f.git.answers:
			f.git.take(answer, time.Now())
			f.redescribe()
		case report := <-reports:
			f.reports[slices.Index(f.Hosts, report.Host)] = report
		}
		snapshot := f.snapshot()
		sameCards := snapshot.Version == last.Version && slices.Equal(snapshot.Cards, last.Cards)
		if sameCards && snapshot.Installed == last.Installed && slices.Equal(snapshot.Notices, last.Notices) {
			continue
		}
		last = snapshot
		for _, mailbox := range mailboxes {
			select {
			case <-mailbox:
			default:
			}
			mailbox <- snapshot
		}
	}
}

// snapshot puts the remote cards after the local ones. Before the first join it is the zero Snapshot.
func (f *Feed) snapshot() board.Snapshot {
	s := f.local
	if s.Version == 0 {
		return s
	}
	s.Cards = f.withoutEmpty(s.Cards)
	for _, r := range f.reports {
		s.Cards = append(slices.Clip(s.Cards), r.Cards...)
		if r.Fault != nil {
			s.Notices = append(slices.Clip(s.Notices), text.Line(string(r.Host)+": "+r.Fault.Error()))
		}
	}
	return s
}
