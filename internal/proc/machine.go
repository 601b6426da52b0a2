package proc

import (
	"cmp"
	"sync"

	"muster/internal/text"
)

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
