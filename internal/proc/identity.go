package proc

import (
	"cmp"
	"sync"

	"muster/internal/text"
)

// Machine is where a pid means something. Hosts and containers can share a HOME, and so their records.
type Machine struct {
	Host string `json:"host,omitempty"`
	// System is the machine's own id, which outlasts its name.
	System string `json:"system,omitempty"`
	Boot   string `json:"boot,omitempty"`
	// Namespace is the pid namespace, on Linux.
	Namespace string `json:"namespace,omitempty"`
}

// SharesProcesses reports whether a process recorded on m can be looked up on here.
// That holds across a reboot, which ends them all. A record that names no machine is local.
func (m Machine) SharesProcesses(here Machine) bool {
	switch {
	case m == (Machine{}):
		return true
	case m.Boot == here.Boot:
		return m.Namespace == here.Namespace && (m.Boot != "" || m.Host == here.Host)
	case m.System == "" || m.System == noSystem:
		return m.Host == here.Host
	}
	// A host's name can follow its network, and a pid namespace's number need not repeat.
	return m.System == here.System
}

// noSystem is the System of a Linux that has no machine id, as in many a container.
const noSystem = "e3b0c442"

// HasRestarted reports whether this is an earlier boot of the present machine.
func (m Machine) HasRestarted() bool {
	return m.Boot != "" && m.Boot != Here().Boot && m.SharesProcesses(Here())
}

// IsSandbox reports whether this is another pid namespace under the present kernel.
func (m Machine) IsSandbox() bool {
	return m.Boot != "" && m.Boot == Here().Boot && m.Namespace != Here().Namespace
}

// Key is the same for as long as pids mean the same, whatever becomes of the host's name.
func (m Machine) Key() string { return cmp.Or(m.Boot, m.Host) + " " + m.Namespace }

// Process identifies a process for all time: pids are reused, start times are not.
type Process struct {
	PID   int    `json:"pid"`
	Start uint64 `json:"start"`
}

var thisMachine = sync.OnceValue(readMachine)

// Here returns where this process runs.
func Here() Machine { return thisMachine() }

// Elsewhere returns a name for a machine whose processes cannot be seen from here, and "" for this one.
func Elsewhere(m Machine) string {
	here := Here()
	switch {
	case m.SharesProcesses(here):
		return ""
	case m.Host == here.Host && m.Boot == here.Boot:
		return "sandbox"
	}
	return cmp.Or(text.Line(m.Host), "elsewhere")
}
