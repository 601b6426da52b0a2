package proc

import (
	"cmp"
	"sync"

	"muster/internal/board"
)

var thisMachine = sync.OnceValue(readMachine)

// Machine returns where this process runs.
func Machine() board.Machine { return thisMachine() }

// Elsewhere returns a name for a machine whose processes cannot be seen from here, and "" for this one.
func Elsewhere(m board.Machine) string {
	here := Machine()
	switch {
	case m.SharesProcesses(here):
		return ""
	case m.Host == here.Host && m.Boot == here.Boot:
		return "sandbox"
	}
	return cmp.Or(board.Text(m.Host), "elsewhere")
}
