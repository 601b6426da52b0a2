package claude

import (
	"testing"
	"time"

	"muster/internal/board"
)

func TestACompactionIsNoInterruption(t *testing.T) {
	var r board.Record
	for _, kind := range []board.Kind{board.Opened, board.Prompted, compacted} {
		Provider{}.Fold(&r, board.Event{Kind: kind, At: time.Now()})
	}
	if r.Turn != board.Idle || r.Interrupted {
		t.Errorf("the turn is %s, and interrupted is %v", r.Turn, r.Interrupted)
	}
}
