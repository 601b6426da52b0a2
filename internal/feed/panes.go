package feed

import (
	"cmp"
	"errors"
	"slices"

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
}

// listing asks each tmux server at most once.
type listing struct {
	panes map[string][]tmux.Pane
	// failed holds the servers that could not say. A server that is not there has no panes.
	failed map[string]error
}

func (l *listing) of(socket string) ([]tmux.Pane, error) {
	if _, asked := l.panes[socket]; !asked {
		if l.panes == nil {
			l.panes, l.failed = map[string][]tmux.Pane{}, map[string]error{}
		}
		panes, err := tmux.Tmux{Socket: socket}.Panes()
		if l.panes[socket] = panes; err != nil && !errors.Is(err, tmux.ErrNoServer) {
			l.failed[socket] = err
		}
	}
	return l.panes[socket], l.failed[socket]
}

// bind returns tmux's complaint while a query keeps failing. What is known stays.
func (b *binder) bind(facts board.Facts) error {
	var servers listing
	bindings := make(map[string]*binding, len(b.bindings))
	for i := range facts.Sessions {
		o := &facts.Sessions[i]
		if !o.Alive || o.Status != nil && o.Status.Detached {
			continue
		}
		bound, known := b.bindings[o.ID]
		if !known {
			bound, _ = store.Read[binding](b.store.Path(store.Panes, o.ID))
		}
		if bound == nil && (!known || facts.Check) {
			bound = b.byDescent(o, &servers)
		}
		if bound != nil && bound.Pane.ID != "" && (!known || facts.Check) && bound.Root != o.Process && !proc.Alive(bound.Root) {
			bound = &binding{}
		}
		if bindings[o.ID] = bound; bound != nil {
			o.Pane = bound.Pane
		}
	}
	b.bindings = bindings
	if facts.Check {
		b.fault = nil
	}
	for _, err := range servers.failed {
		b.fault = err
	}
	return b.fault
}

// byDescent believes only the pane whose first process the agent is or descends from.
func (b *binder) byDescent(o *board.Observed, servers *listing) *binding {
	panes, err := servers.of(cmp.Or(o.Socket, tmux.Enclosing().Socket))
	if err != nil {
		return nil
	}
	for _, p := range append([]board.Process{o.Process}, o.Ancestors...) {
		if i := slices.IndexFunc(panes, func(pane tmux.Pane) bool { return pane.PID == p.PID }); i >= 0 {
			bound := &binding{Pane: panes[i].Pane, Root: p}
			_ = store.Write(b.store, b.store.Path(store.Panes, o.ID), bound) // Without it the next start asks again.
			return bound
		}
	}
	return &binding{}
}
