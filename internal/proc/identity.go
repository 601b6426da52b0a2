package proc

import (
	"cmp"
	"sync"

	"muster/internal/text"
)

// Machine is where a pid means something. Hosts and containers can share a HOME, and so their records.
type Machine struct {
	Host string `json:"host,omitempty"`
	// System tells hosts of one name apart, and Boot holds when a host is renamed.
	System string `json:"system,omitempty"`
	Boot   string `json:"boot,omitempty"`
	// Namespace is the pid namespace, on Linux.
	Namespace string `json:"namespace,omitempty"`
}

// SharesProcesses reports whether a process recorded on m can be looked up on here.
// That holds across a reboot, which ends them all. A record that names no machine is local.
func (m Machine) SharesProcesses(here Machine) bool {
	if m == (Machine{}) {
		return true
	}
	sameBoot := m.Boot != "" && m.Boot == here.Boot
	sameHost := m.Host == here.Host && m.System == here.System
	return m.Namespace == here.Namespace && (sameBoot || sameHost)
}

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
