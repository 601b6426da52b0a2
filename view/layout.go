package view

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"muster/internal/board"
	"muster/internal/session"
)

const (
	// largeGroup is the size above which finished work folds into counts.
	largeGroup = 20
	// longStretch is the fewest done rows that are worth a count.
	longStretch = 3
)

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
	// Height is the screen's. Without it, no room counts as spare.
	Width, Height int
	Folds         Folds
	Filter        string
	// Spare is rows that are no longer needed, whose memory may be used again.
	Spare []Row
	// Heights, if set, are those of the last layout, and become this one's as of Now.
	Heights Heights
	Now     time.Time
}

// extra is what sessions show in a sidebar's spare room: so many lines of an unseen result, and whether a line of their work.
type extra struct {
	unseen  int
	working bool
}

// Rows lays a snapshot out.
func Rows(snapshot board.Snapshot, layout Layout) []Row {
	// The frame and the selected row need lines too.
	room := layout.Height - 4 - selectedLines - mostFactLines
	heights := maps.Clone(layout.Heights)
	rows := layOut(snapshot, layout, extra{})
	if layout.Width >= wideFrom || len(rows) >= room {
		return rows
	}
	for _, wanted := range []extra{{3, true}, {2, true}, {1, true}, {1, false}} {
		trial := Layout{Width: layout.Width, Folds: layout.Folds, Filter: layout.Filter, Heights: maps.Clone(heights), Now: layout.Now}
		if fuller := layOut(snapshot, trial, wanted); len(fuller) <= room {
			return fuller
		}
	}
	return rows
}

func layOut(snapshot board.Snapshot, layout Layout, extra extra) []Row {
	b := builder{rows: layout.Spare[:0], folds: layout.Folds, narrow: layout.Width < wideFrom, extra: extra}
	b.measurer = measurer(layout.Width, time.Time{})
	b.heights, b.heightsBefore, b.now = layout.Heights, maps.Clone(layout.Heights), layout.Now
	clear(b.heights)
	q := newQuery(layout.Filter)
	for _, card := range snapshot.Cards {
		switch {
		case card.LastSession != "":
			b.leftCard(card, q)
		case layout.Filter == "" && len(card.Sessions) > 0 && !b.folds.open(CardID(card), true):
			b.foldedCard(card)
		default:
			b.card(card, q)
		}
	}
	return b.rows
}

// builder collects rows. Its methods take the row above, for what they lie under, and the words that are yet to match.
type builder struct {
	rows     []Row
	folds    Folds
	narrow   bool
	measurer painter
	extra    extra

	heights, heightsBefore Heights
	now                    time.Time
}

func (b *builder) add(r Row, kind Kind) {
	r.Kind = kind
	b.rows = append(b.rows, r)
}

func (b *builder) card(card *board.Card, q query) {
	start := len(b.rows)
	if start > 0 {
		b.add(Row{}, blankRow)
	}
	b.add(Row{Card: card}, cardRow)
	firstChild := len(b.rows)
	for _, session := range card.Sessions {
		b.session(Row{ID: session.ID, Card: card, Session: session}, q.withoutCard(card))
	}
	b.dropUnmatched(q, start, firstChild)
}

// dropUnmatched takes back the rows from start on, if they do not match the filter and no child was added under them.
func (b *builder) dropUnmatched(q query, start, firstChild int) {
	if len(q) > 0 && len(b.rows) == firstChild {
		b.rows = b.rows[:start]
	}
}

func (b *builder) session(r Row, q query) {
	session := r.Session
	q = q.withoutSession(r)
	start := len(b.rows)
	if !session.StandIn {
		b.add(r, SessionRow)
		b.sessionPreview(r)
	}
	firstChild := len(b.rows)
	b.subagents(r, q.agents(session.Subagents))
	for _, group := range session.Groups {
		r.ID = group.ID
		r.Group = group
		groupStart := len(b.rows)
		b.group(r, q.withoutGroup(r))
		b.holdHeight(r, len(b.rows)-groupStart)
	}
	b.dropUnmatched(q, start, firstChild)
}

// sessionPreview adds what the user must not miss and, as far as there is room, what is unseen or under way.
func (b *builder) sessionPreview(r Row) {
	switch {
	case b.showsPreview(r):
		b.preview(r)
	case r.Session.Unseen && b.extra.unseen > 0:
		b.rows = append(b.rows, b.measurer.previewRows(r, b.extra.unseen)...)
	case r.State() == session.Working && b.extra.working && r.said() != "" && !hasLiveChildren(r.Session):
		b.preview(r)
	}
}

// showsPreview reports whether a row's preview has lines of its own even without the cursor.
func (b *builder) showsPreview(r Row) bool {
	if b.narrow {
		return urgent(r.State())
	}
	return b.measurer.outgrowsColumn(r)
}

// preview adds the lines of a preview that shows without the cursor.
func (b *builder) preview(r Row) {
	most := 1
	if r.State().NeedsUser() {
		most = unselectedRequestLines
	}
	b.rows = append(b.rows, b.measurer.previewRows(r, most)...)
}

// urgent reports whether a state is one whose preview the user must not miss.
func urgent(state session.State) bool { return state.NeedsUser() || state == session.Failed }

func (b *builder) group(r Row, q query) {
	group := r.Group
	agents := q.agents(group.Agents)
	filtered := len(q) > 0
	if filtered && len(agents) == 0 {
		return
	}
	goesOn := group.State.Live() || group.Look == session.Idle || len(group.Active) > 0
	openByDefault := goesOn || group.State == session.Unknown
	r.Open = filtered || b.folds.open(group.ID, openByDefault)
	r.tally = board.Count(group.Agents)
	b.add(r, GroupRow)
	if !r.Open {
		if b.narrow && group.Note != "" {
			r.text = group.Note
			b.add(r, noteRow)
		}
		if b.narrow && r.tally.Failed > 0 {
			b.add(r, failuresRow)
		}
		return
	}
	if len(group.Phases) > 0 {
		b.add(r, phaseLineRow)
	}
	r.text = cmp.Or(group.Note, group.Progress)
	if r.text != "" {
		b.add(r, noteRow)
	}
	phases := byPhase(group, agents)
	for i, phase := range phases {
		r.tally = board.Count(phase.agents)
		if goesOn && !filtered && group.Source == board.SourceDelegated && isPast(phase, phases[i+1:]) {
			b.pastPhase(r, phase)
			continue
		}
		titled := phase.title != "" && (len(group.Phases) > 1 || len(phases) > 1)
		// A run, which can be large, saves the line and names the phase on its first row. A task has its provider there.
		if titled && group.Source == board.SourceDelegated {
			r.text = phase.title
			b.add(r, headingRow)
			titled = false
		}
		first := len(b.rows)
		b.phase(r, phase.agents, len(agents) > largeGroup)
		if titled {
			b.rows[first].opens = phase.title
		}
	}
}

type phase struct {
	title  string
	agents []*board.Agent
}

// isPast reports whether a phase is plainly done, and one of the later ones has begun.
func isPast(p phase, later []phase) bool {
	hasBegun := func(p phase) bool { return board.Count(p.agents).Queued < len(p.agents) }
	return p.title != "" && countLeading(p.agents, plainlyDone) == len(p.agents) && slices.ContainsFunc(later, hasBegun)
}

// pastPhase adds a phase as one row, which opens.
func (b *builder) pastPhase(r Row, p phase) {
	first := len(b.rows)
	b.doneStretch(r, p.agents)
	b.rows[first].standsFor = p.title
}

// byPhase returns the phases that have agents. Agents of no known phase come first, under no title.
func byPhase(group *board.Group, agents []*board.Agent) []phase {
	phases := make([]phase, len(group.Phases)+1)
	for i, declared := range group.Phases {
		phases[i+1].title = declared.Title
	}
	// Neighbours mostly share a phase, and taking them together keeps a large group cheap.
	for len(agents) > 0 {
		count := countLeading(agents, agents[0].SharesPhase)
		phase := &phases[group.PhaseOf(agents[0])+1]
		phase.agents = append(phase.agents, agents[:count]...)
		agents = agents[count:]
	}
	return slices.DeleteFunc(phases, func(p phase) bool { return len(p.agents) == 0 })
}

// countLeading returns how many agents in a row, from the first, pass a test.
func countLeading(agents []*board.Agent, passes func(*board.Agent) bool) int {
	count := 0
	for count < len(agents) && passes(agents[count]) {
		count++
	}
	return count
}

// phase adds a phase's agents. In a large group, each long stretch of done ones folds into a count.
func (b *builder) phase(r Row, agents []*board.Agent, large bool) {
	if !large {
		b.agents(r, agents)
		return
	}
	if r.tally.Live() == 0 && r.tally.Done >= longStretch {
		agents = doneFirst(agents)
	}
	for len(agents) > 0 {
		done := countLeading(agents, plainlyDone)
		if done >= longStretch {
			b.doneStretch(r, agents[:done])
			agents = agents[done:]
		} else {
			b.agent(r, agents[0])
			agents = agents[1:]
		}
	}
}

// plainlyDone reports whether a count may stand for an agent. One that was denied something must be seen.
func plainlyDone(a *board.Agent) bool {
	return a.State == session.Done && a.Denied == 0 && a.Warning == ""
}

func (b *builder) doneStretch(r Row, agents []*board.Agent) {
	count := r
	count.Kind = CountRow
	count.text = agents[0].Phase
	count.ID = r.ID + "/done from " + agents[0].ID
	count.tally = board.Count(agents)
	count.Open = b.folds.open(count.FoldID(), false)
	b.add(count, CountRow)
	if count.Open {
		b.agents(r, agents)
	}
}

// doneFirst makes one stretch of a finished phase's done agents.
func doneFirst(agents []*board.Agent) []*board.Agent {
	var done, others []*board.Agent
	for _, a := range agents {
		if plainlyDone(a) {
			done = append(done, a)
		} else {
			others = append(others, a)
		}
	}
	return append(done, others...)
}

// subagents indents each under its parent, if that is shown.
func (b *builder) subagents(r Row, agents []*board.Agent) {
	for i, depth := range depths(agents) {
		r.depth = depth
		b.agent(r, agents[i])
	}
}

// depths returns how many of its forebears precede each agent, up to what a narrow pane has room for.
func depths(agents []*board.Agent) []int {
	const deepest = 3
	all := make([]int, len(agents))
	belowID := map[string]int{}
	for i, agent := range agents {
		if agent.Parent != "" {
			all[i] = min(belowID[agent.Parent], deepest)
		}
		belowID[agent.ID] = all[i] + 1
	}
	return all
}

func (b *builder) agents(r Row, agents []*board.Agent) {
	for _, agent := range agents {
		b.agent(r, agent)
	}
}

func (b *builder) agent(r Row, agent *board.Agent) {
	r.ID += "/" + agent.ID
	r.Agent = agent
	b.add(r, AgentRow)
	switch {
	case b.narrow && agent.State == session.Working:
		// It keeps its line even with nothing to say, so that rows do not jump.
		r.most = 1
		b.add(r, previewRow)
	case b.showsPreview(r), b.narrow && r.IsTask() && agent.State == session.Queued && agent.Preview != "":
		b.preview(r)
	}
	// A task that has yet to start has nothing on its branch.
	if agent.Branch != "" && agent.State != session.Queued {
		b.add(r, branchRow)
	}
}
