package answer

import (
	"errors"
	"os"
	"strings"

	"muster/internal/proc"
	"muster/internal/provider"
	"muster/internal/store"
)

var (
	errNotMuster  = errors.New("only a muster of the same user can answer")
	errUnderAgent = errors.New("this muster was started by an agent or a task, and only a person may answer")
)

// mayAnswer returns an error unless a process is a muster that descends from no agent or task.
func mayAnswer(pid int, providers provider.Set, s store.Store) error {
	self, _ := proc.Lookup(os.Getpid())
	peer, alive := proc.Lookup(pid)
	// The files may differ: a dashboard stays open through an upgrade.
	isMuster := peer.Name == self.Name || strings.HasPrefix(peer.Name, "muster")
	if !alive || !proc.Mine(pid) || !isMuster {
		return errNotMuster
	}
	if providers.UnderAgent(pid, s) {
		return errUnderAgent
	}
	return nil
}
