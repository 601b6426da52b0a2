// Package hookrecv records the events that agents' hooks deliver and, as a
// goroutine, reports changed records and ended processes.
package hookrecv

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"muster/detector"
	"muster/internal/board"
	"muster/internal/disk"
	"muster/internal/proc"
	"muster/internal/store"
)

// An agent waits for its hook, so everything that the hook waits for is bounded.
const (
	patience = 850 * time.Millisecond
	lockWait = 200 * time.Millisecond
	// maxPayload is above the largest tool result seen, 15 MB.
	maxPayload = 32 << 20
)

// Hook is `muster hook PROVIDER`. It prints nothing and cannot fail: faults,
// panics included, go to the log.
func Hook(args []string, stdin *os.File) {
	s, err := store.Default()
	if err != nil {
		return
	}
	defer func() {
		if cause := recover(); cause != nil {
			s.LogFault(fmt.Errorf("panic: %v", cause))
		}
	}()
	if len(args) != 1 {
		s.LogFault(fmt.Errorf("want one provider, got %q", args))
	} else if err := receive(s, board.Provider(args[0]), stdin); err != nil {
		s.LogFault(err)
	}
}

func receive(s store.Store, provider board.Provider, stdin *os.File) error {
	began := time.Now()
	deadline := began.Add(patience)
	// One JSON value is enough, whether or not stdin closes.
	var payload json.RawMessage
	if err := json.NewDecoder(io.LimitReader(impatient{stdin, deadline}, maxPayload)).Decode(&payload); err != nil {
		return fmt.Errorf("%s: read the event: %w", provider, err)
	}
	events, err := detector.Detect(provider, payload, began.UTC())
	if err != nil || len(events) == 0 {
		return err
	}
	origin, err := originOf(provider, os.Getppid())
	if err != nil {
		return err
	}
	// A delegated child is no session. Its supervisor reports on it.
	if !disk.Stat(s.Path(store.Sessions, origin.session(events[0]))).Exists() && proc.Task(origin.Process.PID) != "" {
		return nil
	}
	return Record(s, origin, events, min(lockWait, time.Until(deadline)))
}

// impatient waits for input only until a deadline. What is there already is
// read however late the hook gets to run. An inherited stdin takes no SetDeadline.
type impatient struct {
	*os.File
	deadline time.Time
}

func (r impatient) Read(buf []byte) (int, error) {
	for {
		left := time.Until(r.deadline)
		ready, err := unix.Poll([]unix.PollFd{{Fd: int32(r.Fd()), Events: unix.POLLIN}}, int(max(left, 0).Milliseconds()))
		switch {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return 0, err
		case ready == 0:
			return 0, errors.New("no whole JSON value came in time")
		default:
			return r.File.Read(buf)
		}
	}
}
