package ledger

import (
	"os"
	"testing"

	"muster/internal/proc"
	"muster/internal/store"
)

func TestAProcessWithADeadWaitersPidHasNoQueue(t *testing.T) {
	l := Open(store.Store{Root: t.TempDir()}, store.Key("thread"))
	self, _ := proc.Lookup(os.Getpid())
	earlier := self.Process
	earlier.Start--
	for _, q := range []Queue{{Waiter: self.Process}, {Waiter: earlier}} {
		if err := l.SaveQueue(&q); err != nil {
			t.Fatal(err)
		}
		if waits := l.Queue() != nil; waits != (q.Waiter == self.Process) {
			t.Errorf("%+v waits: %v", q.Waiter, waits)
		}
	}
}
