package wake

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"muster/internal/config"
	"muster/internal/ledger"
	"muster/internal/proc"
	"muster/internal/provider"
	"muster/internal/relay"
	"muster/internal/session"
	"muster/internal/store"
)

const (
	// lookEvery is how soon a change is seen that raises no event, such as the loss of a supervisor.
	lookEvery = time.Second
	// lookSeldom takes its place while no thread is owed anything, since a task takes about as long to start.
	lookSeldom = 2 * time.Second
	// lookSoon takes its place while the endings of one message gather.
	lookSoon = 100 * time.Millisecond
	// ringPause lets a bell be heard: a file watcher may wait until the writes have stopped.
	ringPause = 2 * time.Second
	// A parent that does not take its message is tried again after a share of the time that it has waited.
	retryShare   = 20
	longestRetry = 5 * time.Second
	sendTimeout  = 20 * time.Second
)

// watcher follows the inboxes that one agent could be woken for.
type watcher struct {
	Waker
	name      session.Provider
	agent     proc.Process
	inboxes   store.Mirror[inbox]
	listeners store.Mirror[listener]
	followed  map[string]*followed
	endings   endings
}

// followed is how far the delivery to one inbox has got.
type followed struct {
	// ledgers is nil while no agent listens for the parent.
	ledgers *ledgers
	// news is what they had for inbox, and holds until one of them changes.
	inbox *inbox
	news  news
	// due are the tasks that have waited since dueSince, and that are offered again at nextTry.
	due               []string
	dueSince, nextTry time.Time
}

// Watch wakes the threads of the agent that started this process, until ctx ends. Several may watch one inbox.
func (o Waker) Watch(ctx context.Context) {
	agent, name, found := o.Providers.NearestAgent(os.Getppid(), o.Store)
	if !found || o.Providers.TaskOf(os.Getppid()) != "" || !o.Wakes(name) {
		return
	}
	// Waking is not worth the tools that share this process.
	defer func() {
		if cause := recover(); cause != nil {
			o.Store.LogFault(fmt.Errorf("wake: panic: %v", cause))
		}
	}()
	w := o.newWatcher(name, agent.Process)
	defer w.endings.ignore()
	for pause := lookEvery; w.endings.await(ctx, pause); {
		pause = w.look(ctx, time.Now())
	}
}

func (o Waker) newWatcher(name session.Provider, agent proc.Process) *watcher {
	w := &watcher{Waker: o, name: name, agent: agent, followed: map[string]*followed{}}
	w.inboxes.Dir = o.Store.Dir(store.Inboxes)
	w.listeners.Dir = o.Store.Dir(store.Listeners)
	w.endings.dir = o.Store.Dir(store.Endings)
	return w
}

// look offers what is due, and returns how soon to look again.
func (w *watcher) look(ctx context.Context, now time.Time) (pause time.Duration) {
	pause = lookEvery
	w.inboxes.Refresh()
	inboxes, _ := w.inboxes.All()
	open := map[string]bool{}
	for _, in := range inboxes {
		if in.Parent.Provider != w.name || len(in.Tasks) == 0 {
			continue
		}
		// Before the first ledger is read, so that no ending falls between the two.
		if len(open) == 0 {
			w.endings.heed()
		}
		key := ledger.KeyOf(w.Store, in.Parent.Thread)
		open[key] = true
		if w.followed[key] == nil {
			w.followed[key] = &followed{}
		}
		if err := w.serve(ctx, key, in, now); err != nil {
			w.Store.LogFault(fmt.Errorf("wake %s: %w", w.name, err))
		}
		if f := w.followed[key]; len(f.due) > 0 && !f.news.gathered(now, f.dueSince) {
			pause = lookSoon
		}
	}
	maps.DeleteFunc(w.followed, func(key string, _ *followed) bool { return !open[key] })
	if len(open) == 0 {
		w.endings.ignore()
		return lookSeldom
	}
	return pause
}

func (w *watcher) serve(ctx context.Context, key string, in *inbox, now time.Time) error {
	f := w.followed[key]
	messenger := w.Providers.Get(w.name).Messenger
	var l *listener
	if messenger == nil {
		l = w.listenerOf(key)
		if l == nil {
			*f = followed{}
			return nil
		}
	}
	if f.ledgers == nil {
		f.ledgers = newLedgers(w.Store)
	}
	if f.ledgers.refresh() || f.inbox != in {
		f.inbox = in
		f.news = f.ledgers.newsFor(key, in.Tasks, in.Warned...)
	}
	n := f.news
	if len(n.moot) > 0 {
		if err := w.change(key, func(in *inbox) { in.drop(n.moot) }); err != nil {
			return err
		}
	}
	if !f.timeToOffer(n, now) || !config.Wakes() {
		return nil
	}
	if messenger != nil {
		return w.send(ctx, messenger, key, in)
	}
	if held, err := w.hold(in, provider.SessionRecord(w.Store, l.session()), n); held {
		return err
	}
	f.nextTry = session.Latest(f.nextTry, now.Add(ringPause))
	relay.Ring(ctx, w.Store, l.Process)
	return os.WriteFile(w.bell(l), []byte(now.String()), 0o600)
}

// hold reports whether some news must wait. If it waits for the user, its groups say so.
func (w *watcher) hold(in *inbox, session *session.Record, n news) (bool, error) {
	if inCall(in) {
		return true, nil
	}
	why := w.whyHeld(in, session, n)
	if why == "" {
		return false, nil
	}
	return true, w.markHeld(n, why)
}

// timeToOffer reports whether a message is whole, and has not been offered only just now.
func (f *followed) timeToOffer(n news, now time.Time) bool {
	due := n.ids()
	if len(f.due) == 0 {
		f.dueSince = now
	}
	if !slices.Equal(due, f.due) {
		f.nextTry = now
	}
	f.due = due
	if len(due) == 0 || now.Before(f.nextTry) || !n.gathered(now, f.dueSince) {
		return false
	}
	f.nextTry = now.Add(min(now.Sub(f.dueSince)/retryShare, longestRetry))
	return true
}

// listenerOf returns a live agent that has a ledger's thread open, or nil. An agent that listens itself needs no other's help.
func (w *watcher) listenerOf(key string) *listener {
	w.listeners.Refresh()
	all, _ := w.listeners.All()
	listensItself := slices.ContainsFunc(all, func(l *listener) bool { return l.Process == w.agent })
	for _, l := range all {
		ours := l.Process == w.agent || !listensItself
		if ours && w.hasOpen(l, w.name, key) {
			return l
		}
	}
	return nil
}

func (w *watcher) send(ctx context.Context, messenger provider.Messenger, key string, in *inbox) error {
	thread := in.Parent.Thread
	session := provider.ThreadRecord(w.Store, w.name, thread)
	if !messenger.Reachable(thread, session) {
		return nil
	}
	if held, err := w.hold(in, session, w.followed[key].news); held {
		return err
	}
	n, err := w.take(key, session)
	if len(n.due) == 0 || err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	if err := messenger.Send(ctx, thread, n.message()); err != nil {
		w.followed[key].nextTry = time.Now().Add(sendTimeout)
		return errors.Join(err, w.putBack(key, in.Parent, n))
	}
	return nil
}
