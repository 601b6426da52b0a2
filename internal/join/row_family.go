package join

import (
	"cmp"
	"slices"

	"muster/internal/board"
	"muster/internal/session"
)

// Teammate says whose child a session is.
type Teammate struct {
	// Lead is a thread of the lead's, and ID the teammate's among the lead's subagents.
	Lead, ID string
}

// leadOf returns the live session that o is a teammate of, or nil. One that outlives its lead has a row.
func (f Facts) leadOf(o *Observed) *Observed {
	if o.Teammate.Lead == "" {
		return nil
	}
	for i := range f.Sessions {
		if lead := &f.Sessions[i]; lead.Alive && lead != o && slices.Contains(lead.Threads, o.Teammate.Lead) {
			return lead
		}
	}
	return nil
}

// describeTeammates adds to a lead's children what their own records say.
func (f Facts) describeTeammates(lead *Observed, s *board.Session) {
	for _, a := range s.Subagents {
		if a.Task != "" {
			continue
		}
		i := slices.IndexFunc(f.Sessions, func(o Observed) bool { return o.Alive && o.Teammate.ID == a.ID && f.leadOf(&o) == lead })
		if i < 0 {
			continue
		}
		own := &f.Sessions[i]
		a.Record = own.Record
		a.Preview = cmp.Or(a.Preview, own.Preview)
		a.UpdatedAt = session.Latest(a.UpdatedAt, own.UpdatedAt)
		if own.Turn == session.Failed {
			a.State = session.Failed
		}
	}
}

// asFamilies puts each agent after its parent, and keeps a parent working for as long as a descendant does.
func asFamilies(agents []*board.Agent) []*board.Agent {
	var ordered []*board.Agent
	// Only a parent that came earlier counts, so no input makes a loop.
	children := map[string][]*board.Agent{}
	var roots []*board.Agent
	for _, a := range agents {
		if _, known := children[a.Parent]; known {
			children[a.Parent] = append(children[a.Parent], a)
		} else {
			a.Parent = ""
			roots = append(roots, a)
		}
		children[a.ID] = nil
	}
	var add func(a *board.Agent)
	add = func(a *board.Agent) {
		ordered = append(ordered, a)
		own := children[a.ID]
		delete(children, a.ID)
		for _, child := range own {
			add(child)
			if child.State.Live() && a.State == session.Done {
				a.State = session.Working
			}
		}
	}
	for _, root := range roots {
		add(root)
	}
	return ordered
}
