package feed_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"muster/internal/board"
	"muster/internal/feed"
	"muster/internal/provider/all"
	"muster/test/stage"
)

func launchRow(r stage.Run, at time.Time) string {
	return fmt.Sprintf(`{"type":"user","timestamp":%q,"message":{"content":[{"type":"tool_result"}]},`+
		`"toolUseResult":{"status":"async_launched","runId":%q,"taskId":%q,"transcriptDir":%q}}`+"\n",
		at.UTC().Format(time.RFC3339Nano), r.ID, r.Task, r.Dir)
}

// unhooked is a Claude with a run under way, and no hooks. Its transcript is not where its directory suggests.
func unhooked(s *stage.Stage, filler string) (*stage.Agent, stage.Run) {
	a := s.Agent(stage.Claude)
	r := a.RunOf("x", "t1")
	r.Start("a")
	s.Write(a.Files()+".jsonl", launchRow(a.RunOf("earlier", "t0"), time.UnixMilli(0))+filler+launchRow(r, time.Now())+filler)
	a.Says("busy", "")
	return a, r
}

func TestHooksThatComeLateAddNoRowAndLoseNoRun(t *testing.T) {
	s := stage.New(t)
	live := s.Watch()
	a, r := unhooked(s, "")
	c := scene{a, live}
	c.shows("working [wf_x:working a:working]")
	c.act("says waiting permission prompt")
	c.act("PermissionRequest@a")
	c.shows("blocked [wf_x:blocked a:blocked]")
	r.Finish("a")
	c.Kill()
	c.shows("exited [wf_x:stopped a:done]")
}

func TestASessionFileLeftByAKillIsIgnored(t *testing.T) {
	s := stage.New(t)
	reused := s.Agent(stage.Claude)
	reused.Process.Start++
	reused.Says("busy", "")
	s.Shows(s.Board, "")
}

func TestAHugeTranscriptIsReadOnceAndAfterTheFirstFrame(t *testing.T) {
	s := stage.New(t)
	filler := strings.Repeat(`{"type":"attachment","text":"`+strings.Repeat("x", 10_000)+`"}`+"\n", 1000)
	a, _ := unhooked(s, filler)
	ctx, stop := context.WithCancel(context.Background())
	var outlines []string
	s.Check(feed.New(s.Store, all.Providers()).Run(ctx, func(b board.Snapshot) {
		outlines = append(outlines, stage.Outline(b))
		if strings.Contains(stage.Outline(b), "[") {
			stop()
		}
	}))
	stop()
	equal(t, "the snapshots", strings.Join(outlines, ", "), "working, working [wf_x:working a:working]")

	// Were the old bytes read again, this would be found among them.
	f, err := os.OpenFile(a.Files()+".jsonl", os.O_WRONLY, 0)
	s.Check(err)
	_, err = f.WriteAt([]byte("\n"+launchRow(a.RunOf("planted", "t2"), time.Now())), 50_000)
	s.Check(err)
	s.Check(f.Close())
	s.Append(a.Files()+".jsonl", launchRow(a.RunOf("y", "t3"), time.Now()))
	s.Shows(s.Board, "working [wf_x:working a:working] [wf_y:working]")
}

func TestTheFirstHookLeadsToAPaneOnAnotherServer(t *testing.T) {
	s := stage.New(t)
	live := s.Watch()
	a := s.AgentInPane(stage.Claude, "work")
	a.Says("idle", "")
	s.Shows(live, "idle")
	equal(t, "the pane before a hook names its server", paneOf(live(), a.Thread), "")
	a.Event("SessionStart", `"source":"startup"`)
	s.Until("the row has its pane", func() bool { return paneOf(live(), a.Thread) == a.Pane })
}
