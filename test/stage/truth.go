package stage

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"muster/internal/board"
	"muster/internal/session"
)

// differs returns how a board departs from a truth line, or "".
func (r *Replay) differs(truth Line, b board.Snapshot) string {
	rows := map[string]*board.Session{}
	for _, row := range b.Sessions() {
		key := r.rowKey(row.PID, row.Thread)
		// A terminal has no thread before its first prompt.
		if key != "" && rows[key] != nil {
			return "two rows for " + key
		}
		rows[key] = row
	}
	for pane, state := range truth.States() {
		a := r.inPane(pane)
		key := r.rowKey(a.Process.PID, a.Thread)
		if key == "" {
			continue
		}
		if fault := r.rowDiffers(rows[key], a, state, truth.Subagents); fault != "" {
			return "pane " + pane + ": " + fault
		}
		if row := rows[key]; row != nil && !strings.Contains(row.Preview, truth.Says) {
			return fmt.Sprintf("pane %s: the preview %q lacks %q", pane, row.Preview, truth.Says)
		}
	}
	return cmp.Or(r.liveRowsDiffer(truth, b), r.runsDiffer(truth.Workflows, b))
}

func (r *Replay) rowKey(pid int, thread string) string {
	if r.ByThread {
		return thread
	}
	return strconv.Itoa(pid)
}

// rowDiffers takes a missing row for an exited one.
func (r *Replay) rowDiffers(row *board.Session, a *Agent, state string, subagents []TrueAgent) string {
	if row == nil {
		row = &board.Session{State: session.Exited, Pane: a.Pane}
	}
	if !accepts(state, row.State) {
		return "want " + state
	}
	if row.Pane != a.Pane && (row.State != session.Exited || row.Pane != "") {
		return "the row offers the pane " + row.Pane
	}
	if !r.DropsSubagents {
		return agentsDiffer(subagents, row.Subagents)
	}
	kept := slices.DeleteFunc(slices.Clone(subagents), func(want TrueAgent) bool {
		mayHaveLeft := slices.ContainsFunc([]session.State{session.Done, session.Failed, session.Stopped}, func(end session.State) bool {
			return accepts(want.State, end)
		})
		return mayHaveLeft && !slices.ContainsFunc(row.Subagents, want.hasLabel)
	})
	return cmp.Or(agentsDiffer(kept, row.Subagents), r.placesDiffer(kept, row.Subagents))
}

// placesDiffer checks the parents and panes that the truth names.
func (r *Replay) placesDiffer(truth []TrueAgent, shown []*board.Agent) string {
	labels := map[string]string{}
	for _, a := range shown {
		labels[a.ID] = a.Label
	}
	for _, want := range truth {
		placed := slices.ContainsFunc(shown, func(a *board.Agent) bool {
			return want.hasLabel(a) && labels[a.Parent] == want.Parent && (want.Pane == "" || a.Pane == r.PaneID(want.Pane))
		})
		if !placed {
			return fmt.Sprintf("want a subagent under %q in the pane %q", want.Parent, want.Pane)
		}
	}
	return ""
}

// PaneID returns the id of the pane that stands for a recorded one.
func (r *Replay) PaneID(name string) string { return r.inPane(name).Pane }

func (a TrueAgent) hasLabel(shown *board.Agent) bool {
	return a.Label == nil || slices.Contains(strings.Split(*a.Label, "|"), shown.Label)
}

func (r *Replay) runsDiffer(truth []TrueRun, b board.Snapshot) string {
	runs := map[string]*board.Group{}
	owners := map[string]int{}
	for _, row := range b.Sessions() {
		for _, run := range row.Groups {
			runs[run.RunID] = run
			owners[run.RunID] = row.PID
		}
	}
	if len(runs) != len(truth) {
		return fmt.Sprintf("want %d runs", len(truth))
	}
	for _, want := range truth {
		run := runs[want.RunID]
		if run == nil || run.Name != want.Name || !accepts(want.State, run.State) || !slices.Equal(PhaseTitles(run), want.Phases) {
			return fmt.Sprintf("want %s %s with phases %q", want.Name, want.State, want.Phases)
		}
		if want.Pane != "" && owners[want.RunID] != r.inPane(want.Pane).Process.PID {
			return want.Name + " is under the wrong session"
		}
		if fault := agentsDiffer(want.Agents, run.Agents); fault != "" {
			return fault
		}
	}
	return ""
}

// agentsDiffer pairs true agents with shown ones, and complains of any left over.
func agentsDiffer(truth []TrueAgent, shown []*board.Agent) string {
	left := slices.Clone(shown)
	for _, want := range truth {
		i := slices.IndexFunc(left, want.matches)
		if i < 0 {
			text, _ := json.Marshal(want)
			return fmt.Sprintf("no agent %s", text)
		}
		left = slices.Delete(left, i, i+1)
	}
	if len(left) > 0 {
		return "an extra agent " + left[0].Label
	}
	return ""
}

func (a TrueAgent) matches(shown *board.Agent) bool {
	return accepts(a.State, shown.State) &&
		a.hasLabel(shown) &&
		(a.Phase == nil || *a.Phase == shown.Phase) &&
		(a.Attempt == 0 || a.Attempt == shown.Attempt)
}

// accepts reports whether a truth's "a|b" allows a state.
func accepts(truth string, state session.State) bool {
	return slices.Contains(strings.Split(truth, "|"), string(state))
}
