// Package panes finds the tmux pane that shows each session, and the agents in panes that have no session yet.
package panes

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"muster/internal/board"
	"muster/internal/join"
	"muster/internal/proc"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/store"
)

// Binder finds each session's pane. It asks tmux once and remembers the
// answer on disk; from then on the pane lives as long as its first process.
type Binder struct {
	store     store.Store
	providers provider.Set
	finders   map[session.Provider]provider.PaneFinder
	bindings  map[string]*binding
	// HooksOnly leaves out the agents that have no session.
	HooksOnly bool
	census    census
	arrivals  map[proc.Process]*newcomer
	// pass counts the calls of Bind.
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

// NewBinder returns a binder that has asked nothing yet.
func NewBinder(s store.Store, providers provider.Set) Binder {
	b := Binder{store: s, providers: providers, finders: map[session.Provider]provider.PaneFinder{}, bindings: map[string]*binding{}}
	b.census.providers = providers
	for _, p := range providers {
		if newPaneFinder := p.NewPaneFinder; newPaneFinder != nil {
			b.finders[p.Name] = newPaneFinder()
		}
	}
	return b
}

// Bind returns the facts with their panes, and tmux's complaint while a query keeps failing. What is known stays.
func (b *Binder) Bind(facts join.Facts) (join.Facts, error) {
	facts = facts.Clone()
	b.pass++
	s := &survey{providers: b.providers}
	var sessions, starts []provider.BoundSession
	for i := range facts.Sessions {
		o := &facts.Sessions[i]
		if !o.Alive || o.Elsewhere != "" {
			continue
		}
		bound := provider.BoundSession{Observed: o, Binding: &b.refresh(o, s, facts.Check).Binding}
		if o.Stage == "" {
			sessions = append(sessions, bound)
		} else {
			starts = append(starts, bound)
		}
	}
	for name, finder := range b.finders {
		finder.FindPanes(ofProvider(name, sessions), s, facts.Check)
	}
	for _, start := range starts {
		start.Binding.Left = start.Binding.Left || isSucceeded(start, sessions)
	}
	for _, session := range append(sessions, starts...) {
		b.apply(session.Observed, s)
	}
	for i := range facts.Sessions {
		if o := &facts.Sessions[i]; !o.Alive && o.Elsewhere == "" {
			b.bindExited(o, s)
		}
	}
	if !b.HooksOnly {
		if facts.Check {
			b.census.refresh(time.Now())
		}
		facts.Agents = b.census.agents
		facts.Sessions = append(facts.Sessions, b.newcomers(facts.Sessions, s, facts.Check)...)
	}
	maps.DeleteFunc(b.bindings, func(_ string, bound *binding) bool { return bound.lastPass != b.pass })
	if facts.Check {
		b.fault = nil
	}
	b.fault = cmp.Or(s.fault(), b.fault)
	return facts, b.fault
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
func (b *Binder) refresh(o *join.Observed, s *survey, check bool) *binding {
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
	if known && len(o.Requests) > 0 {
		// Another observer may have seen a dialog that was open only between two of this one's looks.
		bound.AskedAt = session.Latest(bound.AskedAt, b.load(o.ID).AskedAt)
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

func (b *Binder) load(id string) *binding {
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
func (b *Binder) apply(o *join.Observed, s *survey) {
	bound := b.bindings[o.ID]
	bound.noteWindow(s)
	bound.Title = o.Name
	o.Pane = bound.Pane
	o.Client = bound.Client
	o.Alive = o.Alive && !bound.Left
	o.Record = o.WithoutRequests(func(q session.Request) bool { return q.At.Before(bound.AnsweredBy) })
	o.Behind = bound.Behind
	if asks := (provider.BoundSession{Observed: o, Binding: &bound.Binding}).Dialog(); asks != "" && len(o.Requests) == 0 {
		o.Record = o.Clone()
		o.Requests = append(o.Requests, dialogRequest(asks, o.UpdatedAt))
	}
	if o.Alive {
		bound.exited = false
		bound.GoneAt, bound.Fate = time.Time{}, provider.Fate{}
	} else if !bound.exited {
		stored := b.load(o.ID)
		bound.GoneAt, bound.Fate = stored.GoneAt, stored.Fate
	}
	b.save(o.ID, bound)
}

// save stores a binding that has changed.
func (b *Binder) save(id string, bound *binding) {
	if bound.Binding != bound.saved {
		bound.saved = bound.Binding
		_ = store.Write(b.store, b.store.Path(store.Panes, id), &bound.Binding) // Without it the next start asks again.
	}
}

// bindExited tells an exited session which pane it has left behind, if that lives on, and when it was found gone.
func (b *Binder) bindExited(o *join.Observed, s *survey) {
	bound := b.bindings[o.ID]
	if bound == nil || !bound.exited {
		// Another observer may have found it gone first, and all must agree on when.
		bound = b.load(o.ID)
		bound.exited = true
		b.bindings[o.ID] = bound
	}
	bound.lastPass = b.pass
	if bound.Root == (proc.Process{}) && !bound.asked && !o.Shared {
		bound.findLeftPane(o, s)
	}
	if bound.judge(o, s) {
		b.save(o.ID, bound)
	}
	o.CutOff = bound.Judged(o.Record) && bound.Fate.CutOff && b.providers.Get(o.Provider).Terminal != nil
	o.Name, o.Window = cmp.Or(o.Name, bound.Title), bound.Window
	o.Pane = board.Pane{}
	if bound.Pane.ID == "" || bound.Root == o.Process || bound.movedOn() || o.Machine.HasRestarted() {
		return
	}
	if !proc.HasTerminal(bound.Root) {
		bound.Pane = board.Pane{}
		return
	}
	if bound.GoneAt.IsZero() {
		bound.GoneAt = time.Now().UTC()
		if o.Ended {
			bound.GoneAt = o.UpdatedAt
		}
		b.save(o.ID, bound)
	}
	o.Pane, o.LeftPane = bound.Pane, bound.Pane
	o.GoneAt = bound.GoneAt
}

// findLeftPane finds the pane of an agent that no observer saw alive, by those of the processes above it that still run.
func (bound *binding) findLeftPane(o *join.Observed, s *survey) {
	bound.asked = true
	living := slices.DeleteFunc(slices.Clone(o.Above), func(p proc.Process) bool { return !proc.Alive(p) })
	if len(living) == 0 || !o.MayLeaveOutcome() {
		return
	}
	panes, _ := s.Panes(o) // A server that cannot say has no pane to go to.
	if pane, root, found := paneOf(panes, living); found {
		bound.Pane = pane.Pane
		bound.Root = root
		bound.Window = pane.WindowOf()
	}
}

// movedOn reports whether the pane's program has let the thread go, and still runs.
func (bound *binding) movedOn() bool { return bound.Left && proc.Alive(bound.Client) }
