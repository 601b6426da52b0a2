package setup

import (
	"slices"
	"strings"
	"time"

	"muster/internal/join"
	"muster/internal/proc"
	"muster/internal/provider"
	"muster/internal/tmux"
)

const (
	// hintEvery is how often the process table and the settings are looked at.
	hintEvery = 5 * time.Second
	// maxLookups is how often one process is looked up. Twice is enough to see past an exec.
	maxLookups = 2
)

// Hinter notices agents that run in tmux without working hooks.
type Hinter struct {
	Setup Setup
	// lookups counts how often each process was looked up, by pid.
	lookups map[int]int
	agents  []proc.Info

	// hints were worked out at checkedAt, when the board had sessionCount sessions.
	hints        []string
	checkedAt    time.Time
	sessionCount int

	// installed was worked out at installedAt.
	installed   bool
	installedAt time.Time
}

// Installed reports whether some agent has muster's hooks, and none on PATH lacks them. Once true, it stays so.
func (h *Hinter) Installed() bool {
	if h.installed || time.Since(h.installedAt) < hintEvery {
		return h.installed
	}
	h.installedAt = time.Now()
	some := false
	for _, p := range h.Setup.Providers {
		hooks, installable := h.Setup.inspectHooks(p)
		if installable && !hooks.Installed() && isOnPath(string(p.Name)) {
			return false
		}
		some = some || hooks.Installed()
	}
	h.installed = some
	return some
}

// Hints returns a line for each such kind of agent, given those that have reported.
func (h *Hinter) Hints(facts join.Facts) []string {
	if h.sessionCount == len(facts.Sessions) && time.Since(h.checkedAt) < hintEvery {
		return h.hints
	}
	h.checkedAt = time.Now()
	h.sessionCount = len(facts.Sessions)
	h.hints = nil
	h.findAgents()
	for _, p := range h.Setup.Providers {
		if !h.hasUnreportedAgent(p, facts.Sessions) {
			continue
		}
		hint := h.hintFor(p)
		if hint != "" {
			h.hints = append(h.hints, hint)
		}
	}
	return h.hints
}

// hasUnreportedAgent reports whether one of a provider's processes has no session from hooks.
func (h *Hinter) hasUnreportedAgent(p *provider.Spec, sessions []join.Observed) bool {
	reported := map[proc.Process]bool{}
	for i := range sessions {
		o := &sessions[i]
		if o.Provider != p.Name || !o.Alive || !o.Hooked {
			continue
		}
		if o.Shared {
			return false
		}
		reported[o.Process] = true
	}
	return slices.ContainsFunc(h.agents, func(agent proc.Info) bool { return !reported[agent.Process] && provider.Named(p.Name, agent) })
}

// hintFor returns "" if nothing is known to be wrong with a provider's hooks.
func (h *Hinter) hintFor(p *provider.Spec) string {
	hooks, installable := h.Setup.inspectHooks(p)
	stopsHooks := func(f provider.Finding) bool { return f.Level == provider.Broken || f.Level == provider.Pending }
	switch {
	case !installable:
		return ""
	case !hooks.Installed() && hooks.Fault == nil:
		return "no hooks: " + installCommand(p.Name)
	case slices.ContainsFunc(checkHooks(p.Name, hooks), stopsHooks):
		return string(p.Name) + " hooks: see muster doctor"
	}
	return ""
}

// findAgents brings h.agents up to date with the process table.
func (h *Hinter) findAgents() {
	h.agents = slices.DeleteFunc(h.agents, func(agent proc.Info) bool { return !proc.Alive(agent.Process) })
	lookups := make(map[int]int, len(h.lookups))
	for _, pid := range proc.PIDs() {
		lookups[pid] = h.lookups[pid]
		if lookups[pid] >= maxLookups {
			continue
		}
		lookups[pid]++
		process, ok := proc.Lookup(pid)
		if ok && h.isUsersAgent(process) {
			h.agents = append(h.agents, process)
			lookups[pid] = maxLookups
		}
	}
	h.lookups = lookups
}

// isUsersAgent reports whether a process is an agent that this user runs in tmux, and no shared server.
func (h *Hinter) isUsersAgent(process proc.Info) bool {
	providers := h.Setup.Providers
	_, isAgent := providers.Of(process)
	return isAgent && proc.Mine(process.PID) && !providers.Serves(process) && inTmux(process.PID)
}

// inTmux reports whether a process runs under muster's own tmux server, or under any if it has none.
func inTmux(pid int) bool {
	server := tmux.Enclosing().PID
	for process := range proc.Lineage(pid) {
		if process.PID == server || (server == 0 && strings.HasPrefix(process.Name, "tmux")) {
			return true
		}
	}
	return false
}
