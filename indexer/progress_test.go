package indexer

import (
	"os"
	"path/filepath"
	"testing"

	"muster/internal/board"
)

func TestOnlyAChangeWithinALiveRunIsProgress(t *testing.T) {
	type paths = map[string]bool
	for name, c := range map[string]struct {
		also  func(f fixture, x *Indexer, changed paths)
		alone bool
	}{
		"nothing else":     {func(fixture, *Indexer, paths) {}, true},
		"the run's end":    {func(f fixture, _ *Indexer, _ paths) { f.put(runRecordPath, `{"taskId":"t"}`, os.O_TRUNC) }, false},
		"a delegated task": {func(_ fixture, x *Indexer, changed paths) { changed[x.ledgers.marks.Dir+"/key.json"] = true }, false},
		"more to read":     {func(_ fixture, x *Indexer, _ paths) { x.behind = true }, false},
		"a session's file": {func(_ fixture, x *Indexer, changed paths) {
			x.sessions["s"].following.Watch = []string{"/session.json"}
			changed["/session.json"] = true
		}, false},
		"a new session": {func(_ fixture, x *Indexer, changed paths) {
			x.discoveries = []*discovery{{Discovery: oneSession{}}}
			changed[oneSession{}.Dir()+"/1.json"] = true
		}, false},
		"a run resumed under a new id": {func(_ fixture, x *Indexer, _ paths) {
			state := runState{launch: board.Launch{RunID: "second"}, summary: board.Run{Group: &board.Group{RunID: "first"}}}
			x.runs[runKey{run: "second"}] = &piRun{runState: state}
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.put(journalPath, "", os.O_TRUNC)
			x := f.indexer()
			f.summary(x)
			x.rewatch = false // As once the watches are set.
			f.put(journalPath, startLine, os.O_APPEND)
			changed := paths{filepath.Join(f.dir, journalPath): true}
			c.also(f, x, changed)
			news, alone := x.readProgress(changesOf(changed))
			if alone != c.alone {
				t.Fatalf("progress is enough: %v", alone)
			}
			if alone && (len(news) != 1 || len(news[0].Runs[0].Agents) != 1) {
				t.Errorf("the news is %+v", news)
			}
		})
	}
}
