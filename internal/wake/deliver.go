package wake

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"muster/internal/board"
	"muster/internal/config"
	"muster/internal/disk"
	"muster/internal/proc"
	"muster/internal/provider"
	"muster/internal/store"
)

// mostFailures ends a loop in which a parent retries for ever what fails each time.
const mostFailures = 3

// listener is an agent that has a thread open in front of a person, and watches a bell.
type listener struct {
	Provider board.Provider `json:"provider"`
	Process  board.Process  `json:"process"`
	Thread   string         `json:"thread"`
}

func (l *listener) session() string { return board.SessionID(l.Provider, l.Process) }

// bell has a folder to itself, which is what the agent really watches.
func (o Office) bell(l *listener) string {
	return filepath.Join(o.Store.Dir(store.Bells), l.session(), "bell")
}

// listen notes which thread the agent that ran this process has open. It returns nil for one that is not to be woken.
func (o Office) listen(name board.Provider, payload []byte) (*listener, error) {
	p, _ := o.Providers.Find(name)
	ears, ok := p.(provider.Listener)
	if !ok {
		return nil, errors.New("muster cannot wake " + board.Text(string(name)) + " through a bell")
	}
	agent, alive := provider.Host(p, os.Getppid())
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
func (o Office) Reaches(parent board.Parent) bool {
	if !o.Wakes(parent.Provider) {
		return false
	}
	if messenger, ok := provider.As[provider.Messenger](o.Providers, parent.Provider); ok {
		return messenger.Shown(parent.Thread, provider.ThreadRecord(o.Store, parent.Provider, parent.Thread))
	}
	key := o.Store.LedgerKey(parent.Thread)
	listeners, _ := store.Load[listener](o.Store.Dir(store.Listeners))
	return slices.ContainsFunc(listeners, func(l *listener) bool { return o.hasOpen(l, parent.Provider, key) })
}

// hasOpen reports whether a listener lives, and has the thread of a provider's ledger open.
func (o Office) hasOpen(l *listener, name board.Provider, key string) bool {
	return l.Provider == name && o.Store.LedgerKey(l.Thread) == key && proc.Alive(l.Process)
}

// Bell is provider.BellCommand. It returns what to print.
func (o Office) Bell(name board.Provider, payload []byte) ([]byte, error) {
	l, err := o.listen(name, payload)
	if l == nil || err != nil {
		return nil, err
	}
	ears, _ := provider.As[provider.Listener](o.Providers, name)
	return ears.BellReply(payload, l.Thread, o.bell(l))
}

// Fetch is provider.WakeCommand. It returns what to print.
func (o Office) Fetch(name board.Provider, payload []byte) ([]byte, error) {
	l, err := o.listen(name, payload)
	if l == nil || err != nil {
		return nil, err
	}
	n, err := o.take(o.Store.LedgerKey(l.Thread), provider.SessionRecord(o.Store, l.session()))
	if len(n.due) == 0 || err != nil {
		return nil, err
	}
	return []byte(n.message()), nil
}

// take removes from an inbox what is due, unless it must wait. Of several callers, only one gets it.
func (o Office) take(key string, session *board.Record) (taken news, err error) {
	if !disk.Stat(o.path(key)).Exists() {
		return news{}, nil
	}
	err = o.change(key, func(in *inbox) {
		if o.held(in, session) {
			return
		}
		taken = newLedgers(o.Store).newsFor(key, in.Tasks)
		if len(taken.due) == 0 {
			return
		}
		in.drop(taken.ids())
		if session.PromptAt.After(in.SentAt) {
			in.Failures = 0
		}
		in.Failures++
		if !slices.ContainsFunc(taken.due, failed) {
			in.Failures = 0
		}
		in.SentAt = time.Now().UTC()
	})
	return taken, err
}

// putBack undoes take, for a message that could not be sent.
func (o Office) putBack(key string, parent board.Parent, taken news) error {
	return o.change(key, func(in *inbox) {
		in.Parent = parent
		in.Tasks = append(taken.ids(), in.Tasks...)
		in.Failures = max(in.Failures-1, 0)
	})
}

// held reports whether messages wait, for a tool's result or for the user's next prompt.
func (o Office) held(in *inbox, session *board.Record) bool {
	looping := in.Failures >= mostFailures && !session.PromptAt.After(in.SentAt)
	if looping || session.Interrupted || slices.ContainsFunc(in.Calls, proc.Alive) {
		return true
	}
	reader, ok := provider.As[provider.InterruptionReader](o.Providers, session.Provider)
	return ok && reader.Interrupted(session)
}
