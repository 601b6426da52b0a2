package provider

import (
	"slices"
	"strings"

	"muster/internal/proc"
	"muster/internal/session"
)

// Of returns the provider that a process is by its name.
func (s Set) Of(process proc.Info) (*Spec, bool) {
	for _, p := range s {
		if Named(p.Name, process) {
			return p, true
		}
	}
	return &Spec{}, false
}

// Serves reports whether a process is some provider's shared server.
func (s Set) Serves(process proc.Info) bool {
	p, _ := s.Of(process)
	return p.Serves != nil && p.Serves(process)
}

// IsDaemon reports whether a process is a shared server that outlives whatever started it.
func (s Set) IsDaemon(process proc.Info) bool {
	p, _ := s.Of(process)
	return p.IsDaemon != nil && p.IsDaemon(process)
}

// Host finds the agent that ran pid, a hook's or an MCP server's parent: the nearest process that is no shell.
func (p *Spec) Host(pid int) (proc.Info, bool) {
	if p.FindHost != nil {
		return p.FindHost(pid)
	}
	for process := range proc.Lineage(pid) {
		if Named(p.Name, process) || CanHost(process) {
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
		if id != "" || s.IsDaemon(process) {
			return id
		}
	}
	return ""
}

// keptOfName is how many bytes of a command's name Linux keeps.
const keptOfName = 15

// Named reports whether a process goes by a provider's name, alone or as releases and packagers extend it:
// NAME-x86_64-unknown-linux-musl, NAME-1.2.3, NAME.exe, .NAME-wrapped. Any other word makes it another
// program, such as a sandbox helper or a third party's tool.
func Named(name session.Provider, process proc.Info) bool {
	rest, found := strings.CutPrefix(strings.TrimLeft(process.Name, "."), string(name))
	if !found {
		return false
	}
	words := strings.FieldsFunc(rest, func(r rune) bool { return strings.ContainsRune("-_.@+", r) })
	for i, word := range words {
		mayBeCut := i == len(words)-1 && len(process.Name) >= keptOfName
		if !describesBuild(word, mayBeCut) {
			return false
		}
	}
	return true
}

// describesBuild reports whether a word is part of a version, or names a platform, a channel or a wrapped program.
func describesBuild(word string, mayBeCut bool) bool {
	if strings.Trim(word, "v0123456789") == "" {
		return true
	}
	known := []string{
		"x86", "x64", "amd64", "aarch64", "arm64", "unknown", "linux", "apple", "darwin", "musl", "gnu", "baseline",
		"alpha", "beta", "rc", "dev", "nightly", "latest", "stable", "old", "new",
		"exe", "bin", "cli", "real", "orig", "raw", "wrapped", "unwrapped",
	}
	return slices.ContainsFunc(known, func(k string) bool { return k == word || mayBeCut && strings.HasPrefix(k, word) })
}
