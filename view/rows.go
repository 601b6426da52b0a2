// Package view draws the board. It is pure: a snapshot and folds give rows,
// and rows, a size and a clock give text.
package view

import (
	"cmp"

	"muster/internal/board"
)

const (
	// largeGroup is the size above which finished work folds into counts.
	largeGroup = 20
	// longStretch is the fewest done rows that are worth a count.
	longStretch = 3
)

// Kind says what a row shows.
type Kind int

// The kinds of row. Those from SessionRow on can hold the cursor.
const (
	blankRow Kind = iota
	cardRow
	phaseLineRow
	tallyRow
	noteRow
	headingRow
	// detailRow is the preview of the session or agent above it.
	detailRow
	SessionRow
	GroupRow
	// CountRow stands for a stretch of done agents.
	CountRow
	AgentRow
)

// Row is one line of the board, with all that it lies under.
type Row struct {
	Kind Kind
	// ID is stable and unique among the rows that can hold the cursor.
	ID      string
	Card    *board.Card
	Session *board.Session
	Group   *board.Group
	Agent   *board.Agent
	// Open applies to the rows that fold.
	Open  bool
	text  string
	tally board.Tally
}

// Selectable reports whether the cursor can rest on the row.
func (r Row) Selectable() bool { return r.Kind >= SessionRow }

// Folds reports whether the row opens and closes.
func (r Row) Folds() bool { return r.Kind == GroupRow || r.Kind == CountRow }

// State returns the state that the row leads with.
func (r Row) State() board.State {
	switch {
	case r.Kind == CountRow:
		return board.Done
	case r.Agent != nil:
		return r.Agent.State
	case r.Group != nil:
		return r.Group.State
	case r.Session != nil:
		return r.Session.State
	}
	return ""
}

// Active returns the delegated tasks that stopping the row would cancel.
func (r Row) Active() []string {
	switch r.Kind {
	case AgentRow:
		return r.Agent.Active
	case GroupRow:
		return r.Group.Active
	}
	return nil
}

// Folds holds, by row id, the folds that the user has set. True is open.
type Folds map[string]bool

func (f Folds) open(id string, byDefault bool) bool {
	if open, set := f[id]; set {
		return open
	}
	return byDefault
}

// Layout is what, besides the snapshot, decides which rows there are.
type Layout struct {
	Width  int
	Folds  Folds
	Filter string
	// Spare is rows that are no longer needed, whose memory may be used again.
	Spare []Row
}

// Rows lays a snapshot out.
func Rows(snapshot board.Snapshot, layout Layout) []Row {
	b, q := builder{rows: layout.Spare[:0], folds: layout.Folds, narrow: layout.Width < wideFrom}, newQuery(layout.Filter)
	for _, card := range snapshot.Cards {
		b.unlessBare(q, func() {
			if len(b.rows) > 0 {
				b.add(Row{}, blankRow)
			}
			b.add(Row{Card: card}, cardRow)
		}, func() {
			for _, s := range card.Sessions {
				b.session(Row{ID: s.ID, Card: card, Session: s}, q.without(card.Host, card.Name, card.Branch))
			}
		})
	}
	return b.rows
}

type builder struct {
	rows   []Row
	folds  Folds
	narrow bool
}

// unlessBare adds a parent and what lies under it. If the parent does not match
// the filter itself and nothing under it does, it adds neither.
func (b *builder) unlessBare(unmatched query, parent, children func()) {
	before := len(b.rows)
	parent()
	bare := len(b.rows)
	if children(); len(unmatched) > 0 && len(b.rows) == bare {
		b.rows = b.rows[:before]
	}
}

func (b *builder) add(r Row, kind Kind) {
	r.Kind = kind
	b.rows = append(b.rows, r)
}

func (b *builder) session(r Row, q query) {
	s := r.Session
	if q = q.without(s.Title); q.matches(string(s.Provider), string(s.State)) {
		q = nil
	}
	b.unlessBare(q, func() {
		b.add(r, SessionRow)
		if b.narrow && s.Preview != "" && (s.State.NeedsUser() || s.State == board.Failed) {
			b.add(r, detailRow)
		}
	}, func() {
		for _, a := range q.agents(s.Subagents) {
			b.agent(r, a)
		}
		for _, w := range s.Groups {
			r.ID, r.Group = w.ID, w
			b.group(r, q.without(w.Name))
		}
	})
}

func (b *builder) group(r Row, q query) {
	w := r.Group
	if q.matches(string(w.State)) {
		q = nil
	}
	agents := q.agents(w.Agents)
	if len(q) > 0 && len(agents) == 0 {
		return
	}
	r.tally, r.Open = board.Count(w.Agents), b.folds.open(w.ID, w.State.Live() || w.State == board.Unknown) || len(q) > 0
	b.add(r, GroupRow)
	if r.Open && len(w.Phases) > 0 {
		b.add(r, phaseLineRow)
	}
	if r.Open && b.narrow {
		b.add(r, tallyRow)
	}
	if r.text = cmp.Or(w.Note, w.Progress); r.text != "" && (r.Open || b.narrow && w.Note != "") {
		b.add(r, noteRow)
	}
	if !r.Open {
		return
	}
	phases := byPhase(w, agents)
	for _, phase := range phases {
		r.text, r.tally = phase.title, board.Count(phase.agents)
		if phase.title != "" && (len(w.Phases) > 1 || len(phases) > 1) {
			b.add(r, headingRow)
		}
		b.phase(r, phase.agents, len(agents) > largeGroup)
	}
}

type phase struct {
	title  string
	agents []*board.Agent
}

// byPhase returns the phases that have agents. Agents of no known phase come first, under no title.
func byPhase(w *board.Group, agents []*board.Agent) []phase {
	all := make([]phase, len(w.Phases)+1)
	index := make(map[string]int, len(w.Phases))
	for i, p := range w.Phases {
		all[i+1].title, index[p.Title] = p.Title, i+1
	}
	for from, to := 0, 0; from < len(agents); from = to {
		title := agents[from].Phase
		for to < len(agents) && agents[to].Phase == title {
			to++
		}
		p := &all[index[title]]
		p.agents = append(p.agents, agents[from:to]...)
	}
	used := all[:0]
	for _, p := range all {
		if len(p.agents) > 0 {
			used = append(used, p)
		}
	}
	return used
}

func (b *builder) phase(r Row, agents []*board.Agent, large bool) {
	if large && r.tally.Live() == 0 && r.tally.Done >= longStretch {
		agents = doneFirst(agents)
	}
	for len(agents) > 0 {
		done := 0
		for large && done < len(agents) && agents[done].State == board.Done {
			done++
		}
		shown := agents[:max(done, 1)]
		agents = agents[len(shown):]
		if done >= longStretch {
			count := r
			count.ID, count.tally = r.ID+"/done from "+shown[0].ID, board.Count(shown)
			count.Open = b.folds.open(count.ID, false)
			if b.add(count, CountRow); !count.Open {
				continue
			}
		}
		for _, a := range shown {
			b.agent(r, a)
		}
	}
}

// doneFirst makes one stretch of a finished phase's done agents.
func doneFirst(agents []*board.Agent) []*board.Agent {
	var done, others []*board.Agent
	for _, a := range agents {
		if a.State == board.Done {
			done = append(done, a)
		} else {
			others = append(others, a)
		}
	}
	return append(done, others...)
}

func (b *builder) agent(r Row, a *board.Agent) {
	r.ID, r.Agent = r.ID+"/"+a.ID, a
	b.add(r, AgentRow)
	// A working agent keeps its line even with nothing to say, so that rows do not jump.
	if b.narrow && (a.State.Live() && a.State != board.Queued || a.State == board.Failed && a.Preview != "") {
		b.add(r, detailRow)
	}
}
