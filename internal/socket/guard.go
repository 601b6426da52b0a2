package socket

import (
	"errors"
	"os"

	"muster/internal/proc"
	"muster/internal/provider"
	"muster/internal/store"
)

// The reasons for which a sender is refused.
var (
	ErrNotMuster  = errors.New("only a muster of the same user can do that")
	ErrUnderAgent = errors.New("this muster was started by an agent or a task, and only a person may do that")
)

// FromPerson returns an error unless the other end is a muster that descends from no agent or task.
// agent is the one that this end serves, which may have neither a known name nor, yet, a record.
func (l Link) FromPerson(providers provider.Set, s store.Store, agent proc.Process) error {
	pid, err := l.peer()
	if err != nil {
		return err
	}
	self, _ := proc.Lookup(os.Getpid())
	sender, alive := proc.Lookup(pid)
	// The files may differ: a dashboard stays open through an upgrade.
	isMuster := sender.Name == self.Name || proc.IsMuster(sender)
	if !alive || !proc.Mine(pid) || !isMuster {
		return ErrNotMuster
	}
	for above := range proc.Lineage(pid) {
		if above.Process == agent {
			return ErrUnderAgent
		}
	}
	if providers.UnderAgent(pid, s) {
		return ErrUnderAgent
	}
	return nil
}

// peer returns the pid at the other end, as the kernel has it.
func (l Link) peer() (pid int, err error) {
	raw, err := l.SyscallConn()
	if err != nil {
		return 0, err
	}
	if closed := raw.Control(func(fd uintptr) { pid, err = proc.Peer(int(fd)) }); closed != nil {
		return 0, closed
	}
	return pid, err
}
