package feed

import (
	"os"
	"testing"
	"time"

	"muster/indexer"
	"muster/internal/board"
	"muster/internal/vigil"
)

// fallIntoLull notes calm checks until a lull begins, and returns how many of them followed the start of its vigil over dir.
func fallIntoLull(t *testing.T, l *lull, dir string) (underVigil int) {
	t.Cleanup(l.end)
	for range checksBeforeLull {
		if l.undisturbed() != nil {
			return underVigil
		}
		if l.vigil != nil {
			underVigil++
		}
		l.noteCalm(func() (*vigil.Vigil, error) { return vigil.Keep([]string{dir}, nil, nil) })
	}
	if l.undisturbed() == nil {
		t.Fatal("no lull")
	}
	return underVigil
}

// What changed just before the watches began shows only when its session is next read.
func TestALullWaitsUntilEveryRestingSessionIsReadUnderItsVigil(t *testing.T) {
	if checks := fallIntoLull(t, new(lull), t.TempDir()); time.Duration(checks)*time.Second < indexer.RestingEvery {
		t.Errorf("only %d checks followed", checks)
	}
}

func TestAChangeEndsAPauseAndItsLull(t *testing.T) {
	var l lull
	dir := t.TempDir()
	fallIntoLull(t, &l, dir)
	over := l.pause(time.Hour)
	if err := os.Mkdir(dir+"/new", 0o700); err != nil {
		t.Fatal(err)
	}
	<-over
	if l.pause(time.Hour) != nil {
		t.Error("the next check is left out")
	}
}

func TestABoardThatChangesEndsItsLull(t *testing.T) {
	var f Feed
	fallIntoLull(t, &f.lull, t.TempDir())
	f.join(board.Facts{Sessions: []board.Observed{{Record: &board.Record{ID: "new"}, Alive: true}}}, time.Now())
	if f.lull.undisturbed() != nil {
		t.Error("the lull goes on")
	}
}
