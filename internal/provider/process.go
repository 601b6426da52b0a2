package provider

import (
	"muster/internal/proc"
)

// Server is a provider that can run many threads in one shared process.
type Server interface {
	// Serves reports whether one of the provider's processes is such a server.
	Serves(process proc.Info) bool
	// IsDaemon reports whether one of them is the server that all of a user's terminals find by themselves.
	IsDaemon(process proc.Info) bool
}

// HostFinder is a provider whose hooks need not be the children of its own process.
type HostFinder interface {
	FindHost(pid int) (proc.Info, bool)
}

// Of returns the provider that a process is by its name.
func (s Set) Of(process proc.Info) (Provider, bool) {
	for _, p := range s {
		if Named(p, process) {
			return p, true
		}
	}
	return nil, false
}

// Serves reports whether a process is some provider's shared server.
func (s Set) Serves(process proc.Info) bool {
	p, _ := s.Of(process)
	server, ok := p.(Server)
	return ok && server.Serves(process)
}

func (s Set) isDaemon(process proc.Info) bool {
	p, _ := s.Of(process)
	server, ok := p.(Server)
	return ok && server.IsDaemon(process)
}

// Host finds the agent that ran pid, a hook's or an MCP server's parent: the nearest process that is no shell.
func Host(p Provider, pid int) (proc.Info, bool) {
	if finder, ok := p.(HostFinder); ok {
		return finder.FindHost(pid)
	}
	for process := range proc.Lineage(pid) {
		if Named(p, process) || CanHost(process) {
			return process, true
		}
	}
	return proc.Info{}, false
}

// CanHost reports whether a process could be an agent: it is neither a shell nor init.
func CanHost(process proc.Info) bool {
	return process.PID != 1 && !proc.IsShell(process)
}

// Ancestors returns the processes above p, nearest first. It ends at a shared
// server: whoever happened to start that has nothing to do with p.
func (s Set) Ancestors(p proc.Process) []proc.Process {
	var above []proc.Process
	for process := range proc.Lineage(p.PID) {
		if process.PID != p.PID {
			above = append(above, process.Process)
		}
		if s.Serves(process) {
			break
		}
	}
	return above
}

// TaskOf returns the id of the delegated task that a process is part of, or "".
// A daemon works for the user, whoever started it. Any other server that a task starts is the task's own.
func (s Set) TaskOf(pid int) string {
	for process := range proc.Lineage(pid) {
		id := proc.Supervises(process.PID)
		if id != "" || s.isDaemon(process) {
			return id
		}
	}
	return ""
}
