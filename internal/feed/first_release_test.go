package feed_test

import (
	"fmt"
	"testing"
	"time"

	"muster/internal/board"
	"muster/internal/stage"
	"muster/internal/store"
)

// storeAsFirstRelease writes a live agent's record as the first release did, with its provider's own members at the top.
func storeAsFirstRelease(a *stage.Agent, members string) {
	id := board.SessionID(a.Provider, a.Process)
	at := time.Now().Add(-time.Minute).UTC().Format(time.RFC3339)
	a.Write(a.Store.Path(store.Sessions, id), fmt.Sprintf(
		`{"version":1,"data":{"id":%q,"provider":%q,"process":{"pid":%d,"start":%d},"home":%q,"whole":true,"thread":%q,"threads":[%[6]q],`+
			`"dir":%q,"transcripts":[%q],"turn":"working","turn_at":%q,"started_at":%[9]q,"updated_at":%[9]q,%s}}`,
		id, a.Provider, a.Process.PID, a.Process.Start, a.Origin.Home, a.Thread, a.Dir, a.Files()+".jsonl", at, members))
}

func TestALiveClaudeRecordOfTheFirstReleaseGoesOn(t *testing.T) {
	s := stage.New(t)
	a := s.Agent(stage.Claude)
	a.RunOf("x", "t1").Start("a", "b")
	storeAsFirstRelease(a, `"before":"failed","children":[{"id":"c","label":"Old","state":"done"}],"failures":["b"],`+
		`"spawns":[{"id":"","type":"Explore","label":"Asked for"}],`+
		`"launches":[{"run_id":"wf_x","task_id":"t1","name":"x","at":"2026-01-01T00:00:00Z"}]`)
	s.Shows(s.Board, "working {Old:done} [x:working a:working b:failed]")

	a.Event("SubagentStart", `"agent_id":"d","agent_type":"Explore"`)
	s.Shows(s.Board, "working {Old:done Asked for:working} [x:working a:working b:failed]")
	a.Event("PostCompact", `"trigger":"manual"`)
	record, err := store.Read[board.Record](s.Store.Path(store.Sessions, board.SessionID(a.Provider, a.Process)))
	s.Check(err)
	equal(t, "the turn that a compaction goes back to", record.Turn, board.Failed)
}

func TestALiveOpencodeRecordOfTheFirstReleaseGoesOn(t *testing.T) {
	s := stage.New(t)
	a := s.Agent(stage.OpenCode)
	storeAsFirstRelease(a, `"rest":"idle","asks":[{"id":"p","state":"blocked","at":"2026-01-01T00:00:00Z"}]`)
	s.Shows(s.Board, "blocked")
	opencode(a, a.Thread, "session.idle", "")
	s.Shows(s.Board, "idle")
}
