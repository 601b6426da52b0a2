package feed_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"muster/internal/board"
	"muster/internal/feed"
	"muster/internal/join"
	"muster/internal/provider"
	"muster/internal/provider/all"
	"muster/internal/session"
	"muster/internal/store"
	"muster/test/stage"
)

const rateLimit = `"error":"rate_limit"`

// errorRow is the row of an API error that came at a time, and names a reset an hour later.
func errorRow(cause string, at time.Time) string {
	return fmt.Sprintf(`{"type":"assistant","timestamp":%q,"isApiErrorMessage":true,"apiError":%q,"quotaLimits":{"resetsAt":%d}}`+"\n",
		at.UTC().Format(time.RFC3339Nano), cause, at.Add(time.Hour).Unix())
}

func limitRow(at time.Time) string { return errorRow("usage_limit_reached", at) }

func (c scene) saysPaused(since time.Time) {
	c.T.Helper()
	want := "Paused until " + since.Add(time.Hour).Format("15:04") + " by the usage limit"
	if got := c.Board().Cards[0].Sessions[0].Preview; got != want {
		c.T.Errorf("the preview is %q, want %q", got, want)
	}
}

func busyScene(t *testing.T) scene {
	s := stage.New(t)
	c := scene{s.Agent(stage.Claude), s.Watch()}
	c.act("SessionStart")
	c.act("UserPromptSubmit")
	c.act("says busy")
	return c
}

func TestALeadWaitsOutAUsageLimit(t *testing.T) {
	c := busyScene(t)
	now := time.Now()
	c.act("StopFailure " + rateLimit)
	c.Append(c.Files()+".jsonl", limitRow(now))
	c.saysPaused(now)
	c.act("says idle")
	c.shows("idle")
	c.saysPaused(now)
	c.Append(c.Files()+".jsonl", limitRow(now.Add(-2*time.Hour)))
	c.shows("failed")
}

func TestASubagentWaitsOutAUsageLimit(t *testing.T) {
	const goesOn = `{"type":"assistant","message":{"content":"Back"}}` + "\n"
	for name, c := range map[string]struct{ row, step, want string }{
		"it goes on":           {row: goesOn, step: "SubagentStop@kid", want: "working {kid:done}"},
		"the session gives up": {step: "says idle", want: "done {kid:failed}"},
		"the reset is long by": {row: limitRow(time.Now().Add(-2 * time.Hour)), step: "says busy", want: "working {kid:failed}"},
		"another error":        {row: errorRow("", time.Now()), step: "says busy", want: "working {kid:failed}"},
	} {
		t.Run(name, func(t *testing.T) {
			scene := busyScene(t)
			now := time.Now()
			transcript := scene.Files() + "/subagents/agent-kid.jsonl"
			scene.act("SubagentStart@kid")
			scene.act("Stop")
			scene.act("StopFailure@kid " + rateLimit)
			scene.Append(transcript, limitRow(now))
			scene.shows("working {kid:working}")
			scene.saysPaused(now)
			scene.Append(transcript, c.row)
			scene.act(c.step)
			scene.shows(c.want)
		})
	}
}

func TestAPauseEndsWithItsRun(t *testing.T) {
	c := busyScene(t)
	now := time.Now()
	r := c.Launch("x", "t1")
	r.Start("a")
	c.act("Stop")
	c.Append(r.Transcript("a"), limitRow(now))
	c.shows("working [x:working a:working]")
	c.saysPaused(now)
	c.Kill()
	c.shows("exited [x:stopped a:stopped]")
}

func TestOnlyARequestThatLastsIsShownAndNoCheckIsNeeded(t *testing.T) {
	c := busyScene(t)
	f := feed.New(c.Store, all.Providers()).CheckEvery(time.Hour)
	live := c.Follow(f, func(board.Snapshot) {})
	witness := c.Witness()
	asked := time.Now()
	c.act("says waiting permission prompt")
	c.act("PermissionRequest")
	c.Shows(c.Board, "blocked")
	c.Until("the request shows", func() bool { return slices.Contains(witness.Shown(), session.Blocked) })
	if waited := time.Since(asked); waited < join.RequestDoubt {
		t.Errorf("it showed after %v", waited)
	}
	c.Shows(live, "blocked")
}

func TestAPanesTitleSettlesARequestBeforeItShows(t *testing.T) {
	const thread = "01a2cb72-1f16-7813-a066-704671111111"
	s := stage.New(t)
	s.AgentInPane(stage.Codex, "work").Spin(thread[:29] + "...")
	daemon := s.CodexDaemon()
	prompt(daemon, thread, "Approved by a hook")
	live := s.Follow(feed.New(s.Store, all.Providers()).CheckEvery(time.Hour), func(b board.Snapshot) {
		if stage.Outline(b) == "blocked" {
			t.Error("the request was shown")
		}
	})
	s.Shows(live, "working")
	daemon.Event("PermissionRequest", `"turn_id":"t"`)
	s.Until("the title is taken for the answer", func() bool {
		binding, err := store.Read[provider.Binding](s.Store.Path(store.Panes, "codex-"+thread))
		return err == nil && !binding.AnsweredBy.IsZero()
	})
}
