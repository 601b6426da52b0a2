// Package feed runs muster's sources and joins what they report into snapshots.
package feed

import (
	"context"
	"fmt"
	"reflect"
	"runtime/debug"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"muster/hookrecv"
	"muster/indexer"
	"muster/internal/board"
	"muster/internal/git"
	"muster/internal/store"
)

// Feed is the pipeline from a state directory to snapshots: the receiver, the
// indexer, then cards and panes. Each stage passes on whole facts, so a
// snapshot never pairs a new record with an old summary.
type Feed struct {
	// Hints, if set, adds notices.
	Hints func(board.Facts) []string

	receiver  *hookrecv.Receiver
	indexer   *indexer.Indexer
	binder    binder
	checkouts map[string]*git.Checkout
	last      board.Snapshot
}

// New returns a feed of what s holds.
func New(s store.Store) *Feed {
	return &Feed{receiver: hookrecv.NewReceiver(s), indexer: indexer.New(s), binder: binder{store: s}}
}

// Once returns the board as it is now.
func (f *Feed) Once() board.Snapshot {
	snapshot, _ := f.join(f.indexer.Index(f.receiver.Check()))
	return snapshot
}

// Run delivers the board at once and then on each change, until ctx ends. While
// deliver is busy, only the newest snapshot waits for it. A panic in any stage
// comes back as an error, so that the caller can restore the terminal.
func (f *Feed) Run(ctx context.Context, deliver func(board.Snapshot)) error {
	records, summaries, snapshots := make(chan board.Facts), make(chan board.Facts), make(chan board.Snapshot, 1)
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
	start(func() { f.receiver.Run(ctx, records) })
	start(func() { f.indexer.Run(ctx, records, summaries) })
	start(func() {
		defer close(snapshots)
		f.publish(ctx, summaries, snapshots)
	})
	start(func() {
		for snapshot := range snapshots {
			deliver(snapshot)
		}
	})
	return group.Wait()
}

func (f *Feed) publish(ctx context.Context, in <-chan board.Facts, out chan board.Snapshot) {
	for {
		select {
		case <-ctx.Done():
			return
		case facts := <-in:
			if snapshot, changed := f.join(facts); changed {
				select {
				case <-out:
				default:
				}
				out <- snapshot
			}
		}
	}
}

func (f *Feed) join(facts board.Facts) (snapshot board.Snapshot, changed bool) {
	f.place(facts)
	if err := f.binder.bind(facts); err != nil {
		facts.Notices = append(slices.Clip(facts.Notices), err.Error())
	}
	if f.Hints != nil {
		facts.Notices = slices.Concat(facts.Notices, f.Hints(facts))
	}
	snapshot = board.Join(facts, time.Now())
	before := make(map[string]*board.Worktree, len(f.last.Worktrees))
	for _, card := range f.last.Worktrees {
		before[card.Path] = card
	}
	for i, card := range snapshot.Worktrees {
		if old := before[card.Path]; reflect.DeepEqual(old, card) {
			snapshot.Worktrees[i] = old
		}
	}
	changed = f.last.Version == 0 || !slices.Equal(f.last.Worktrees, snapshot.Worktrees) || !slices.Equal(f.last.Notices, snapshot.Notices)
	f.last = snapshot
	return snapshot, changed
}

// place finds each session's card.
func (f *Feed) place(facts board.Facts) {
	checkouts := make(map[string]*git.Checkout, len(f.checkouts))
	for i := range facts.Sessions {
		o := &facts.Sessions[i]
		c, placed := checkouts[o.Dir]
		if !placed {
			if c = f.checkouts[o.Dir]; c == nil {
				c = git.Find(o.Dir)
			} else if facts.Check {
				c.Refresh()
			}
		}
		checkouts[o.Dir], o.Place = c, c.Place
	}
	f.checkouts = checkouts
}
