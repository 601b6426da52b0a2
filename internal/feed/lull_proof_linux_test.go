package feed

import (
	"testing"
	"time"

	"muster/indexer"
	"muster/internal/vigil"
)

// What changed just before the watches began shows only when its session is next read.
func TestALullWaitsUntilEveryRestingSessionIsReadUnderItsVigil(t *testing.T) {
	var l lull
	defer l.end()
	keep := func() (*vigil.Vigil, error) { return vigil.Keep(nil, nil, nil) }
	var watched time.Duration
	for checks := 0; l.undisturbed() == nil; checks++ {
		if checks == 100 {
			t.Fatal("no lull")
		}
		if l.vigil != nil {
			watched += time.Second
		}
		l.noteCalm(keep)
	}
	if watched < indexer.RestingEvery {
		t.Errorf("checks went on for only %v", watched)
	}
}
