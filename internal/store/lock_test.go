package store

import (
	"errors"
	"testing"
	"time"
)

func TestAWaitThatGaveUpDoesNotKeepTheLock(t *testing.T) {
	s := Store{Root: t.TempDir()}
	unlock, err := s.Lock("a", 0)
	if err != nil {
		t.Fatal(err)
	}
	for _, wait := range []time.Duration{0, time.Millisecond} {
		if _, err := s.Lock("a", wait); !errors.Is(err, ErrBusy) {
			t.Fatalf("a wait of %v for a held lock: %v", wait, err)
		}
	}
	unlock()
	// The abandoned wait may come before or after any one of these.
	for range 100 {
		unlock, err := s.Lock("a", 20*time.Second)
		if err != nil {
			t.Fatal(err)
		}
		unlock()
	}
}
