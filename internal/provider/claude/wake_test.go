package claude

import (
	"testing"
	"time"

	"muster/internal/session"
)

func TestACompactionIsNoInterruption(t *testing.T) {
	var r session.Record
	for _, kind := range []session.Kind{session.Opened, session.Prompted, compacted} {
		Provider{}.Fold(&r, session.Event{Kind: kind, At: time.Now()})
	}
	if r.Turn != session.Idle || r.Interrupted {
		t.Errorf("the turn is %s, and interrupted is %v", r.Turn, r.Interrupted)
	}
}
