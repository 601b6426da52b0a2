// Package hookrecv records the events that agents' hooks deliver and, as a
// goroutine, reports changed records and ended processes.
package hookrecv

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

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
func Hook(args []string, stdin io.Reader) {
	s, err := store.Default()
	if err != nil {
		return
	}
	err = guard(func() error {
		if len(args) != 1 {
			return fmt.Errorf("want one provider, got %q", args)
		}
		return receive(s, board.Provider(args[0]), stdin)
	})
	if err != nil {
		s.LogFault(err)
	}
}

func guard(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	return work()
}

func receive(s store.Store, provider board.Provider, stdin io.Reader) error {
	began := time.Now()
	ctx, cancel := context.WithDeadline(context.Background(), began.Add(patience))
	defer cancel()
	payload, err := readPayload(ctx, stdin)
	if err != nil {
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
	ctx, cancel = context.WithTimeout(ctx, lockWait)
	defer cancel()
	return Record(ctx, s, origin, events)
}

// readPayload returns after one JSON value, whether or not stdin closes.
func readPayload(ctx context.Context, stdin io.Reader) ([]byte, error) {
	var payload json.RawMessage
	done := make(chan error, 1)
	go func() {
		done <- guard(func() error { return json.NewDecoder(io.LimitReader(stdin, maxPayload)).Decode(&payload) })
	}()
	select {
	case err := <-done:
		return payload, err
	case <-ctx.Done():
		return nil, errors.New("no whole JSON value came in time")
	}
}
