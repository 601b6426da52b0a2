package feed

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"muster/internal/board"
	"muster/internal/proc"
	"muster/internal/store"
	"muster/internal/tmux"
)

// binder finds each session's pane. It asks tmux once and remembers the
// answer on disk; from then on the pane lives as long as its first process.
type binder struct {
	store    store.Store
	bindings map[string]*binding
	fault    error
}

// binding is what is known of a session's pane. With no Pane, there is none.
type binding struct {
	Pane board.Pane    `json:"pane"`
	Root board.Process `json:"root"`
	// Client is the program in the pane that showed a shared server's thread at the time At.
	Client board.Process `json:"client,omitzero"`
	At     time.Time     `json:"at,omitzero"`
	// Left means that the client has exited or gone on to another thread.
	Left       bool      `json:"left,omitempty"`
	AnsweredBy time.Time `json:"answered_by,omitzero"`

	// sought means that there is no point in asking tmux again until the session's next event.
	sought bool
	// event is the time of the session's latest event when tmux was last asked.
	event time.Time
	// terminal is a program that could be showing the thread, while its pane is not known.
	terminal board.Process
	// deserted is the time of its latest event when no terminal program was left to show it.
	deserted time.Time
}

// survey asks each tmux server, and the process table, at most once.
type survey struct {
	panes map[string][]tmux.Pane
	// failed holds the servers that could not say. A server that is not there has no panes.
	failed    map[string]error
	terminals []board.Process
	scanned   bool
}

func (s *survey) panesOf(o *board.Observed) ([]tmux.Pane, error) {
	socket := cmp.Or(o.Socket, tmux.Enclosing().Socket)
	if _, asked := s.panes[socket]; !asked {
		if s.panes == nil {
			s.panes, s.failed = map[string][]tmux.Pane{}, map[string]error{}
		}
		panes, err := tmux.Tmux{Socket: socket}.Panes()
		if s.panes[socket] = panes; err != nil && !errors.Is(err, tmux.ErrNoServer) {
			s.failed[socket] = err
		}
	}
	return s.panes[socket], s.failed[socket]
}

// bind returns tmux's complaint while a query keeps failing. What is known stays.
func (b *binder) bind(facts board.Facts) error {
	var s survey
	var shown []*board.Observed
	known := b.bindings
	b.bindings = make(map[string]*binding, len(known))
	for i := range facts.Sessions {
		o := &facts.Sessions[i]
		if !o.Alive || o.Elsewhere != "" || o.Status != nil && o.Status.Detached {
			continue
		}
		bound := known[o.ID]
		fresh := bound == nil
		if fresh {
			stored, _ := store.Read[binding](b.store.Path(store.Panes, o.ID))
			bound = cmp.Or(stored, &binding{})
		}
		if fresh || facts.Check {
			if !o.Shared && bound.Pane.ID == "" && !bound.sought {
				b.byDescent(o, bound, &s)
			}
			bound.check(o, fresh)
		}
		b.bindings[o.ID], shown = bound, append(shown, o)
	}
	b.followTitles(shown, facts.Check, &s)
	for _, o := range shown {
		bound := b.bindings[o.ID]
		o.Pane, o.Client, o.AnsweredBy = bound.Pane, bound.Client, bound.AnsweredBy
		o.Alive = !bound.Left && (!o.Shared || bound.Client.PID != 0 || !o.Terminal || b.anyTerminal(o, &s))
	}
	if facts.Check {
		b.fault = nil
	}
	for _, err := range s.failed {
		b.fault = err
	}
	return b.fault
}

// check notices that a pane or a client has gone, without asking tmux.
func (bound *binding) check(o *board.Observed, fresh bool) {
	alive := proc.StillAlive
	if fresh {
		alive = proc.Alive
	}
	if bound.Client.PID != 0 && !bound.Left && !alive(bound.Client) {
		bound.Left = true
	}
	if bound.Pane.ID != "" && bound.Root != o.Process && !alive(bound.Root) {
		bound.Pane, bound.sought = board.Pane{}, true
	}
}

// byDescent believes only the pane whose first process the agent is or descends from.
func (b *binder) byDescent(o *board.Observed, bound *binding, s *survey) {
	panes, err := s.panesOf(o)
	bound.sought = err == nil
	if pane, root, ok := paneAbove(panes, append([]board.Process{o.Process}, o.Ancestors...)); ok {
		bound.Pane, bound.Root = pane.Pane, root
		b.save(o.ID, bound)
	}
}

func paneAbove(panes []tmux.Pane, lineage []board.Process) (tmux.Pane, board.Process, bool) {
	for _, p := range lineage {
		if i := slices.IndexFunc(panes, func(pane tmux.Pane) bool { return pane.PID == p.PID }); i >= 0 {
			return panes[i], p, true
		}
	}
	return tmux.Pane{}, board.Process{}, false
}

func (b *binder) save(id string, bound *binding) {
	_ = store.Write(b.store, b.store.Path(store.Panes, id), bound) // Without it the next start asks again.
}
