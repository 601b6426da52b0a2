package pulls

import (
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"muster/internal/store"
)

func TestDashboardsThatAskAtOnceGetOneTurn(t *testing.T) {
	s := store.Store{Root: t.TempDir()}
	for repository := range 50 {
		var turns atomic.Int32
		var dashboards sync.WaitGroup
		for range 8 {
			dashboards.Go(func() {
				if record, _ := takeTurn(s, Path(s, strconv.Itoa(repository))); record != nil {
					turns.Add(1)
				}
			})
		}
		dashboards.Wait()
		if turns.Load() != 1 {
			t.Fatalf("%d took the turn", turns.Load())
		}
	}
}
