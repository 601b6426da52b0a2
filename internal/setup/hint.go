package setup

import (
	"slices"
	"strings"
	"time"

	"muster/internal/board"
	"muster/internal/proc"
	"muster/internal/tmux"
)

// hintEvery is how often the process table and the settings are looked at.
const hintEvery = 5 * time.Second

// Hinter notices agents that run in tmux without working hooks.
type Hinter struct {
	Setup Setup
	// looks counts how often each process was looked up. Twice is enough to see past an exec.
	looks    map[int]int
	agents   []proc.Info
	at       time.Time
	sessions int
	hints    []string
}

// Hints returns a line for each such kind of agent, given those that have reported.
func (h *Hinter) Hints(facts board.Facts) []string {
	if h.sessions == len(facts.Sessions) && time.Since(h.at) < hintEvery {
		return h.hints
	}
	h.at, h.sessions, h.hints = time.Now(), len(facts.Sessions), nil
	h.scan()
	for _, p := range board.Providers() {
		silent := func(agent proc.Info) bool {
			return agent.Provider() == p && !slices.ContainsFunc(facts.Sessions, func(o board.Observed) bool {
				return o.Provider == p && o.Alive && o.Hooked && (o.Shared || o.Process == agent.Process)
			})
		}
		if !slices.ContainsFunc(h.agents, silent) {
			continue
		}
		if hooks := h.Setup.Hooks(p); len(hooks.Binaries) == 0 && hooks.Fault == nil {
			h.hints = append(h.hints, "no hooks: muster install "+string(p))
		} else if slices.ContainsFunc(hooks.findings(p), func(f Finding) bool { return f.Level == Broken }) {
			h.hints = append(h.hints, string(p)+" hooks: see muster doctor")
		}
	}
	return h.hints
}

func (h *Hinter) scan() {
	h.agents = slices.DeleteFunc(h.agents, func(agent proc.Info) bool { return !proc.Alive(agent.Process) })
	looks := make(map[int]int, len(h.looks))
	for _, pid := range proc.PIDs() {
		if looks[pid] = h.looks[pid]; looks[pid] >= 2 {
			continue
		}
		looks[pid]++
		if info, ok := proc.Lookup(pid); ok && info.Provider() != "" && proc.Mine(pid) && !proc.Serves(info) && inTmux(pid) {
			h.agents, looks[pid] = append(h.agents, info), 2
		}
	}
	h.looks = looks
}

// inTmux reports whether a process runs under muster's own tmux server, or under any if it has none.
func inTmux(pid int) bool {
	server := tmux.Enclosing().PID
	for info := range proc.Lineage(pid) {
		if info.PID == server || server == 0 && strings.HasPrefix(info.Name, "tmux") {
			return true
		}
	}
	return false
}
