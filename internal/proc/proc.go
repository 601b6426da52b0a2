// Package proc asks the system about processes, without starting any.
//
// Lookup, Lineage and All describe processes, and Alive tells one from a later one
// with the same pid. A Family ends a process with all that it has started.
// Machine and Elsewhere say whose processes can be seen from here.
package proc

import (
	"iter"
	"slices"
	"strings"
)

// maxDepth ends a walk that pid reuse has turned into a loop.
const maxDepth = 64

// Info describes a live process.
type Info struct {
	Process
	// Group is its process group.
	Parent, Group int
	// Name is the command's name, which may be cut to 15 bytes or so.
	Name string
	// Stopped means that a signal has suspended it.
	Stopped bool
	// NoTerminal means that it has none to control it, or that this has hung up.
	NoTerminal bool
}

// Alive reports whether that very process still runs. A zombie does not.
func Alive(p Process) bool {
	info, ok := Lookup(p.PID)
	return ok && info.Start == p.Start
}

// HasTerminal reports whether a process is alive, with a terminal that has not hung up.
func HasTerminal(p Process) bool {
	info, ok := Lookup(p.PID)
	return ok && info.Start == p.Start && !info.NoTerminal
}

// IsShell reports whether a process is a shell, or env.
func IsShell(process Info) bool {
	return slices.Contains([]string{"sh", "bash", "dash", "ash", "zsh", "fish", "ksh", "mksh", "csh", "tcsh", "nu", "env"}, process.Name)
}

// IsMuster reports whether a process has muster's name, with or without a version after it.
func IsMuster(process Info) bool { return strings.HasPrefix(process.Name, "muster") }

// Lineage yields the process pid and those above it, nearest first.
func Lineage(pid int) iter.Seq[Info] {
	return func(yield func(Info) bool) {
		next := pid
		for range maxDepth {
			info, ok := Lookup(next)
			if !ok || !yield(info) {
				return
			}
			next = info.Parent
		}
	}
}
