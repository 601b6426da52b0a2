// Package hookrecv records the events that agents' hooks deliver, and reports on the records.
//
// Hook is the command that an agent runs. Receiver is a goroutine that reports
// changed records and ended processes. Sweep removes what can no longer be shown.
package hookrecv

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"muster/internal/disk"
	"muster/internal/proc"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/store"
	"muster/internal/tmux"
)

// An agent waits for its hook, so everything that the hook waits for is bounded.
const (
	patience = 850 * time.Millisecond
	lockWait = 200 * time.Millisecond
	// maxPayload is above the largest tool result seen, 15 MB.
	maxPayload = 32 << 20
)

var errOrphaned = errors.New("the agent had exited before its hook ran")

// Hook is `muster hook PROVIDER`. It prints nothing and cannot fail: faults,
// panics included, go to the log.
func Hook(providers provider.Set, args []string, stdin *os.File) {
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
		return
	}
	if err := (Recorder{s, providers, Announce}).receive(session.Provider(args[0]), stdin); err != nil {
		s.LogFault(err)
	}
}

func (r Recorder) receive(name session.Provider, stdin *os.File) error {
	began := time.Now()
	deadline := began.Add(patience)
	payload, err := ReadPayload(stdin, deadline)
	if err != nil {
		return fmt.Errorf("%s: read the event: %w", name, err)
	}
	origin, events, err := r.read(name, payload, began.UTC())
	if err != nil || len(events) == 0 {
		return err
	}
	// A delegated child is no session. Its supervisor reports on it.
	known := disk.Stat(r.Store.Path(store.Sessions, origin.SessionOf(events[0].Thread))).Exists()
	if !known && r.Providers.TaskOf(origin.Process.PID) != "" {
		return nil
	}
	// A farewell begins no session. It may have outlived its agent, and been adopted by a process that is none.
	if !known && events[0].Kind == session.Closed {
		return nil
	}
	return r.Record(origin, events, min(lockWait, time.Until(deadline)))
}

// read returns the agent that ran this hook, and the events in its payload.
func (r Recorder) read(name session.Provider, payload []byte, at time.Time) (session.Origin, []session.Event, error) {
	if name == Generic {
		origin, events, err := r.readStatement(payload, at)
		if err != nil {
			err = fmt.Errorf("%s: %w", name, err)
		}
		return origin, events, err
	}
	origin, err := r.OriginOf(name, os.Getppid())
	if errors.Is(err, errOrphaned) && r.isFarewell(name, payload) {
		// An agent need not wait for its last hook, and its exit says as much.
		return origin, nil, nil
	}
	if err != nil {
		return origin, nil, err
	}
	if err := r.Transcribe(name, payload, at); err != nil {
		// The row matters more than its detail.
		r.Store.LogFault(err)
	}
	events, err := r.Events(origin, payload, at)
	return origin, events, err
}

// isFarewell reports whether a payload says only that its agent is leaving.
func (r Recorder) isFarewell(name session.Provider, payload []byte) bool {
	events, err := r.Events(session.Origin{Provider: name}, payload, time.Time{})
	return err == nil && len(events) == 1 && events[0].Kind == session.Closed
}

// OriginOf returns the agent whose hook has this parent.
func (r Recorder) OriginOf(name session.Provider, parent int) (session.Origin, error) {
	p, err := r.provider(name)
	if err != nil {
		return session.Origin{}, err
	}
	host, alive := p.Host(parent)
	if !alive {
		return session.Origin{}, errOrphaned
	}
	// The hook says whose process this is, whatever its name.
	serves := p.Serves
	return session.Origin{
		Provider: name, Process: host.Process, Machine: proc.Here(),
		Shared: serves != nil && serves(host), Socket: tmux.Enclosing().Socket, Server: tmux.Enclosing().PID,
		Farewell: p.Farewell, Home: p.Home.Dir(),
	}, nil
}

// ReadPayload reads a hook's input. One JSON value is enough, whether or not stdin closes.
func ReadPayload(stdin *os.File, deadline time.Time) (json.RawMessage, error) {
	var payload json.RawMessage
	err := json.NewDecoder(io.LimitReader(deadlineReader{stdin, deadline}, maxPayload)).Decode(&payload)
	return payload, err
}

// deadlineReader waits for input only until a deadline. What is there already is
// read however late the hook gets to run. An inherited stdin takes no SetDeadline.
type deadlineReader struct {
	file     *os.File
	deadline time.Time
}

func (r deadlineReader) Read(buf []byte) (int, error) {
	for {
		left := max(time.Until(r.deadline), 0)
		ready, err := unix.Poll([]unix.PollFd{{Fd: int32(r.file.Fd()), Events: unix.POLLIN}}, int(left.Milliseconds()))
		switch {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return 0, err
		case ready == 0:
			return 0, errors.New("no whole JSON value came in time")
		default:
			return r.file.Read(buf)
		}
	}
}
