package wake

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"muster/internal/config"
	"muster/internal/disk"
	"muster/internal/ledger"
	"muster/internal/proc"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/store"
	"muster/internal/text"
)

// mostFailures ends a loop in which a parent retries for ever what fails each time.
const mostFailures = 3

// listener is an agent that has a thread open in front of a person, and watches a bell or is rung through its relay.
type listener struct {
	Provider session.Provider `json:"provider"`
	Process  proc.Process     `json:"process"`
	Thread   string           `json:"thread"`
}

func (l *listener) session() string { return session.IDOf(l.Provider, l.Process) }

// bell has a folder to itself, which is what the agent really watches.
func (o Waker) bell(l *listener) string {
	return filepath.Join(o.Store.Dir(store.Bells), l.session(), "bell")
}

// listen notes which thread the agent that ran this process has open. It returns nil for one that is not to be woken.
func (o Waker) listen(name session.Provider, payload []byte) (*listener, error) {
	p, _ := o.Providers.Find(name)
	ears := p.Listener
	if ears == nil {
		return nil, errors.New("muster cannot wake " + text.Line(string(name)) + " through a bell")
	}
	agent, alive := p.Host(os.Getppid())
	if !alive || !config.Wakes() || o.Providers.TaskOf(agent.PID) != "" {
		return nil, nil
	}
	l := &listener{Provider: name, Process: agent.Process, Thread: ears.Listening(payload, agent)}
	if l.Thread == "" {
		return nil, nil
	}
	if err := os.MkdirAll(filepath.Dir(o.bell(l)), 0o700); err != nil {
		return nil, err
	}
	return l, store.Write(o.Store, o.Store.Path(store.Listeners, l.session()), l)
}

// Reaches reports whether a parent can count on being woken: it is not headless, and waking is set up for it.
func (o Waker) Reaches(parent ledger.Parent) bool {
	if !o.Wakes(parent.Provider) {
		return false
	}
	if messenger := o.Providers.Get(parent.Provider).Messenger; messenger != nil {
		return messenger.Shown(parent.Thread, provider.ThreadRecord(o.Store, parent.Provider, parent.Thread))
	}
	key := ledger.KeyOf(o.Store, parent.Thread)
	listeners, _ := store.Load[listener](o.Store.Dir(store.Listeners))
	return slices.ContainsFunc(listeners, func(l *listener) bool { return o.hasOpen(l, parent.Provider, key) })
}

// hasOpen reports whether a listener lives, and has the thread of a provider's ledger open.
func (o Waker) hasOpen(l *listener, name session.Provider, key string) bool {
	return l.Provider == name && ledger.KeyOf(o.Store, l.Thread) == key && proc.Alive(l.Process)
}

// Bell is provider.BellCommand. It returns what to print.
func (o Waker) Bell(name session.Provider, payload []byte) ([]byte, error) {
	l, err := o.listen(name, payload)
	if l == nil || err != nil {
		return nil, err
	}
	ears := o.Providers.Get(name).Listener
	return ears.BellReply(payload, l.Thread, o.bell(l))
}

// Fetch is provider.WakeCommand. It returns what to print.
func (o Waker) Fetch(name session.Provider, payload []byte) ([]byte, error) {
	l, err := o.listen(name, payload)
	if l == nil || err != nil {
		return nil, err
	}
	n, err := o.take(ledger.KeyOf(o.Store, l.Thread), provider.SessionRecord(o.Store, l.session()))
	if len(n.due) == 0 || err != nil {
		return nil, err
	}
	return []byte(n.message()), nil
}

// take removes from an inbox what is due, unless it must wait. Of several callers, only one gets it.
func (o Waker) take(key string, session *session.Record) (taken news, err error) {
	if !disk.Stat(o.path(key)).Exists() {
		return news{}, nil
	}
	err = o.change(key, func(in *inbox) {
		if inCall(in) {
			return
		}
		n := newLedgers(o.Store).newsFor(key, in.Tasks, in.Warned...)
		if len(n.due) == 0 || o.whyHeld(in, session, n) != "" {
			return
		}
		taken = n
		in.drop(n.ended())
		in.Warned = append(in.Warned, n.silent...)
		in.count(n, session)
	})
	if err := o.markHeld(taken, ""); err != nil {
		// The message must go out all the same.
		o.Store.LogFault(fmt.Errorf("wake: %w", err))
	}
	return taken, err
}

// count notes a message. Failures of tasks that were all under way at the last are one wave, and no loop.
func (in *inbox) count(n news, session *session.Record) {
	if session.PromptAt.After(in.SentAt) || !slices.ContainsFunc(n.due, failed) {
		in.Failures = 0
	}
	if slices.ContainsFunc(n.due, func(t *ledger.Task) bool { return failed(t) && (in.Failures == 0 || t.CreatedAt.After(in.SentAt)) }) {
		in.Failures++
		in.SentAt = time.Now().UTC()
	}
}

// looping reports whether word of another round's failure would wait for the user's next prompt.
func (in *inbox) looping(session *session.Record) bool {
	return in.Failures >= mostFailures && !session.PromptAt.After(in.SentAt)
}

// HoldsFailures reports whether a parent would not be woken for the failure of a task that it delegates now.
func (o Waker) HoldsFailures(parent ledger.Parent) bool {
	in, err := store.Read[inbox](o.path(ledger.KeyOf(o.Store, parent.Thread)))
	return err == nil && in.looping(provider.ThreadRecord(o.Store, parent.Provider, parent.Thread))
}

// putBack undoes take, for a message that could not be sent.
func (o Waker) putBack(key string, parent ledger.Parent, taken news) error {
	return o.change(key, func(in *inbox) {
		in.Parent = parent
		in.Tasks = append(taken.ended(), in.Tasks...)
		in.Warned = slices.DeleteFunc(in.Warned, func(id string) bool { return slices.Contains(taken.silent, id) })
		in.Failures = max(in.Failures-1, 0)
	})
}

// inCall reports whether messages wait for the result of a tool call, which may say the same.
func inCall(in *inbox) bool { return slices.ContainsFunc(in.Calls, proc.Alive) }

// whyHeld tells the user why some news waits for their next prompt, or returns "".
func (o Waker) whyHeld(in *inbox, session *session.Record, n news) string {
	failedAgain := func(t *ledger.Task) bool { return failed(t) && t.CreatedAt.After(in.SentAt) }
	if in.looping(session) && slices.ContainsFunc(n.due, failedAgain) {
		return "Its tasks keep failing, so the parent was not woken. Give it a prompt."
	}
	interrupted := o.Providers.Get(session.Provider).Interrupted
	if session.Interrupted || interrupted != nil && interrupted(session) {
		return "The parent was interrupted, and has yet to hear of these results. Give it a prompt."
	}
	return ""
}

// markHeld has the groups of some news need the user for a reason or, with none, need them no longer.
func (o Waker) markHeld(n news, why string) (faults error) {
	marked := map[[2]string]bool{}
	for _, t := range n.due {
		if t.Workflow == nil {
			continue
		}
		key, _, _ := ledger.ParseTaskID(t.ID)
		if group := [2]string{key, t.Workflow.ID}; !marked[group] {
			marked[group] = true
			faults = errors.Join(faults, o.markGroup(key, t.Workflow.ID, why))
		}
	}
	return faults
}

func (o Waker) markGroup(key, id, why string) error {
	l := ledger.Open(o.Store, key)
	if g := l.Group(id); g == nil || g.Held == why {
		return nil
	}
	return l.Change(func() error {
		g := l.Group(id)
		r := g.GroupRecord
		r.Held = why
		r.After = max(r.After, g.Seq)
		r.UpdatedAt = time.Now().UTC()
		return l.SaveGroup(&r)
	})
}
