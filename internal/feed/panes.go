package feed

import (
	"cmp"
	"maps"
	"time"

	"muster/internal/board"
	"muster/internal/join"
	"muster/internal/proc"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/store"
)

// binder finds each session's pane. It asks tmux once and remembers the
// answer on disk; from then on the pane lives as long as its first process.
type binder struct {
	store     store.Store
	providers provider.Set
	finders   map[session.Provider]provider.PaneFinder
	bindings  map[string]*binding
	// pass counts the calls of bind.
	pass  int
	fault error
}

type binding struct {
	provider.Binding
	saved provider.Binding
	// asked means that there is no point in asking tmux again which pane the process is in.
	asked bool
	// exited means that the session had exited at the last pass.
	exited bool
	// socket is the session's tmux server as last known. It is empty until a hook has named it.
	socket   string
	lastPass int
	// readings is the session's count when its pane was last checked.
	readings int
}

func newBinder(s store.Store, providers provider.Set) binder {
	b := binder{store: s, providers: providers, finders: map[session.Provider]provider.PaneFinder{}, bindings: map[string]*binding{}}
	for _, p := range providers {
		if seeker, ok := p.(provider.PaneSeeker); ok {
			b.finders[p.Name()] = seeker.NewPaneFinder()
		}
	}
	return b
}

// bind returns tmux's complaint while a query keeps failing. What is known stays.
func (b *binder) bind(facts join.Facts) error {
	b.pass++
	s := &survey{providers: b.providers}
	var sessions []provider.BoundSession
	for i := range facts.Sessions {
		o := &facts.Sessions[i]
		if o.Alive && o.Elsewhere == "" {
			sessions = append(sessions, provider.BoundSession{Observed: o, Binding: &b.refresh(o, s, facts.Check).Binding})
		}
	}
	for name, finder := range b.finders {
		finder.FindPanes(ofProvider(name, sessions), s, facts.Check)
	}
	for _, session := range sessions {
		b.apply(session.Observed)
	}
	for i := range facts.Sessions {
		if o := &facts.Sessions[i]; !o.Alive && o.Elsewhere == "" {
			b.bindExited(o, s)
		}
	}
	maps.DeleteFunc(b.bindings, func(_ string, bound *binding) bool { return bound.lastPass != b.pass })
	if facts.Check {
		b.fault = nil
	}
	b.fault = cmp.Or(s.fault(), b.fault)
	return b.fault
}

func ofProvider(name session.Provider, sessions []provider.BoundSession) []provider.BoundSession {
	var own []provider.BoundSession
	for _, s := range sessions {
		if s.Provider == name {
			own = append(own, s)
		}
	}
	return own
}

// refresh returns a session's binding, as far as its own process tells.
func (b *binder) refresh(o *join.Observed, s *survey, check bool) *binding {
	bound, known := b.bindings[o.ID]
	alive := proc.StillAlive
	if !known {
		bound = b.load(o.ID)
		b.bindings[o.ID] = bound
		alive = proc.Alive
	}
	bound.lastPass = b.pass
	if bound.socket != o.Socket {
		bound.socket = o.Socket
		bound.asked = false
	} else if known && !check {
		return bound
	}
	if !o.Shared && !o.Detached() && bound.Pane.ID == "" && !bound.asked {
		bound.findByDescent(o, s)
	}
	if bound.Client.PID != 0 && !bound.Left && !alive(bound.Client) {
		bound.Left = true
	}
	// An agent seldom outlives its own pane, so for one at rest that is asked only as often as its files are read.
	rests := known && !o.Shared && bound.readings == o.Readings
	bound.readings = o.Readings
	if bound.Pane.ID != "" && bound.Root != o.Process && !rests && !alive(bound.Root) {
		bound.Pane = board.Pane{}
		bound.asked = true
	}
	return bound
}

func (b *binder) load(id string) *binding {
	stored, err := store.Read[provider.Binding](b.store.Path(store.Panes, id))
	if err != nil {
		return &binding{}
	}
	return &binding{Binding: *stored, saved: *stored}
}

// findByDescent believes only the pane whose first process the agent is or descends from.
func (bound *binding) findByDescent(o *join.Observed, s *survey) {
	panes, err := s.Panes(o)
	bound.asked = err == nil
	if pane, root, found := paneOf(panes, append([]proc.Process{o.Process}, o.Ancestors...)); found {
		bound.Pane = pane.Pane
		bound.Root = root
	}
}

// apply tells the session what its binding says.
func (b *binder) apply(o *join.Observed) {
	bound := b.bindings[o.ID]
	o.Pane = bound.Pane
	o.Client = bound.Client
	o.Alive = o.Alive && !bound.Left
	o.Record = o.WithoutRequests(func(q session.Request) bool { return q.At.Before(bound.AnsweredBy) })
	if o.Alive {
		bound.exited = false
		bound.GoneAt = time.Time{}
	} else if !bound.exited {
		bound.GoneAt = b.load(o.ID).GoneAt
	}
	b.save(o.ID, bound)
}

// save stores a binding that has changed.
func (b *binder) save(id string, bound *binding) {
	if bound.Binding != bound.saved {
		bound.saved = bound.Binding
		_ = store.Write(b.store, b.store.Path(store.Panes, id), &bound.Binding) // Without it the next start asks again.
	}
}
