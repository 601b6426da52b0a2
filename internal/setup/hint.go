package setup

import (
	"slices"
	"time"

	"muster/internal/join"
	"muster/internal/proc"
	"muster/internal/provider"
)

// hintEvery is how often the settings are looked at.
const hintEvery = 5 * time.Second

// Hinter notices agents that run in tmux without working hooks.
type Hinter struct {
	Setup Setup

	// hints were worked out at checkedAt, when there were count sessions and agents.
	hints     []string
	checkedAt time.Time
	count     int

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
	if h.count == len(facts.Sessions)+len(facts.Agents) && time.Since(h.checkedAt) < hintEvery {
		return h.hints
	}
	h.checkedAt = time.Now()
	h.count = len(facts.Sessions) + len(facts.Agents)
	h.hints = nil
	for _, p := range h.Setup.Providers {
		if !hasUnreportedAgent(p, facts) {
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
func hasUnreportedAgent(p *provider.Spec, facts join.Facts) bool {
	reported := map[proc.Process]bool{}
	for i := range facts.Sessions {
		o := &facts.Sessions[i]
		if o.Provider != p.Name || !o.Alive || !o.Hooked {
			continue
		}
		if o.Shared {
			return false
		}
		reported[o.Process] = true
	}
	return slices.ContainsFunc(facts.Agents, func(agent join.Agent) bool {
		return !reported[agent.Process] && provider.Named(p.Name, agent.Info)
	})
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
