package panes

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"muster/internal/join"
	"muster/internal/proc"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/tmux"
)

const (
	// censusEvery is how soon a new agent is noticed that fires no hook.
	censusEvery = 2 * time.Second
	// slowestLook is the most counts for which a process is not looked up again. It may have become an agent, through exec.
	slowestLook = 32
)

// census knows the agents that run in tmux, from the process table alone.
type census struct {
	providers provider.Set
	processes map[int]counted
	takenAt   time.Time
	// agents are in order of their start.
	agents []join.Agent
}

// counted is a process as it was last looked up. It has been there for age counts.
type counted struct {
	proc.Info
	age int
	// judged means that agent is known. That is empty for any other process.
	judged bool
	agent  session.Provider
}

// refresh counts again, if that is due. A process is looked up ever less often.
func (c *census) refresh(now time.Time) {
	if now.Sub(c.takenAt).Abs() < censusEvery {
		return
	}
	c.takenAt = now
	known := c.processes
	c.processes = make(map[int]counted, len(known))
	for _, pid := range proc.PIDs() {
		process := known[pid]
		if isPowerOfTwo := process.age&(process.age-1) == 0; isPowerOfTwo || process.age%slowestLook == 0 {
			if info, _ := proc.Lookup(pid); info != process.Info {
				process = counted{Info: info}
			}
		}
		process.age++
		c.processes[pid] = process
	}
	c.agents = nil
	server := tmux.Enclosing().PID
	for pid, process := range c.processes {
		if !process.judged {
			process.judged = true
			process.agent = c.agentOf(process.Info, server)
			c.processes[pid] = process
		}
		if process.agent != "" {
			c.agents = append(c.agents, join.Agent{Info: process.Info, Provider: process.agent})
		}
	}
	slices.SortFunc(c.agents, func(a, b join.Agent) int { return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.PID, b.PID)) })
}

// agentOf returns the provider of an agent that this user runs in tmux, and that is no shared server.
func (c *census) agentOf(process proc.Info, server int) session.Provider {
	if !c.inTmux(process, server) {
		return ""
	}
	for _, p := range c.providers {
		isAgent := provider.Named(p.Name, process) || p.Recognizes != nil && p.Recognizes(process)
		if isAgent && proc.Mine(process.PID) && !c.providers.Serves(process) {
			return p.Name
		}
	}
	return ""
}

// inTmux reports whether a process runs under muster's own tmux server, or under any if it has none.
func (c *census) inTmux(process proc.Info, server int) bool {
	const deepest = 64
	for range deepest {
		process = c.processes[process.Parent].Info
		switch {
		case process.PID == 0:
			return false
		case process.PID == server, server == 0 && strings.HasPrefix(process.Name, "tmux"):
			return true
		}
	}
	return false
}
