package feed_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"muster/internal/board"
	"muster/internal/feed"
	"muster/internal/provider/all"
	"muster/test/stage"
)

// randomStep does something that Claude might, to a run and its session.
func randomStep(random *rand.Rand, r stage.Run) {
	label := fmt.Sprint("a", random.IntN(5))
	steps := []func(){
		func() { r.Start(label) },
		func() { r.Start(label) },
		func() { r.Finish(label) },
		func() { r.Append(r.Journal(), `{"type":"failed","key":"k-`+label+`"}`+"\n") },
		func() {
			r.Append(r.Journal(), fmt.Sprintf(`{"type":"started","key":"k-%s","agentId":"retry%d"}`+"\n", label, random.IntN(1e6)))
		},
		func() { r.Append(r.Transcript(label), reply(fmt.Sprint("step ", random.Int()), 1+random.IntN(1e5))) },
		func() { r.Append(r.Transcript(label), []string{apiError, interrupt, "{}\n"}[random.IntN(3)]) },
		func() {
			event := []string{"PermissionRequest", "PostToolUse", "StopFailure"}[random.IntN(3)]
			r.Event(event, `"agent_type":"workflow-subagent","agent_id":"`+label+`"`)
		},
		func() { r.Event([]string{"UserPromptSubmit", "PreToolUse", "Stop"}[random.IntN(3)]) },
		func() { r.Says([]string{"busy", "idle", "waiting"}[random.IntN(3)], "permission prompt") },
	}
	switch rare := random.IntN(60); rare {
	case 0:
		r.Kill()
	case 1, 2:
		r.End([]string{"completed", "killed"}[rare-1], `"agentId":"a0","state":"done"`, `"agentId":"`+label+`","state":"progress"`)
	default:
		steps[random.IntN(len(steps))]()
	}
}

func encoded(b board.Snapshot) string {
	text, _ := json.Marshal(b)
	return string(text)
}

func TestTheLiveViewEqualsAColdStart(t *testing.T) {
	for seed := range uint64(24) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			c := newScene(t)
			random := rand.New(rand.NewPCG(seed, 0))
			c.Says("busy", "")
			r := c.Launch("x", "t0")
			kept := feed.New(c.Store, all.Providers())
			r.Start("a0")
			same := func(live board.Snapshot) string {
				if cold := encoded(c.Board()); encoded(live) != cold {
					return "live: " + encoded(live) + "\ncold: " + cold
				}
				return ""
			}
			for step := range 40 {
				randomStep(random, r)
				if step == 25 && seed%2 == 0 {
					r = c.Launch("x", "t1")
				}
				// The two are not taken at one instant, and a session's state can turn on the time.
				c.Settles(func() string { return same(kept.Once()) })
			}
			if seed < 6 {
				c.Settles(func() string { return same(c.live()) })
			}
		})
	}
}

// No check comes to put right what the news of a run has left wrong.
func TestProgressAloneKeepsTheLiveViewTrue(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s := stage.New(t)
			random := rand.New(rand.NewPCG(seed, 0))
			var runs []stage.Run
			for _, name := range []string{"x", "y", "z"} {
				agent := s.Agent(stage.Claude)
				agent.Event("SessionStart")
				agent.Says("busy", "")
				run := agent.Launch(name, "t-"+name)
				run.Start("first")
				runs = append(runs, run)
			}
			var delivered sync.Map
			live := s.Follow(feed.New(s.Store, all.Providers()).CheckEvery(time.Hour), func(b board.Snapshot) {
				delivered.Store(&b, encoded(b))
			})
			for range 30 {
				run := runs[random.IntN(len(runs))]
				step := []func(...string){run.Start, run.Finish}[random.IntN(2)]
				step(fmt.Sprint("a", random.IntN(4)))
				s.Shows(live, stage.Outline(s.Board()))
			}
			for snapshot, text := range delivered.Range {
				if encoded(*snapshot.(*board.Snapshot)) != text {
					t.Error("a snapshot changed after it was delivered")
				}
			}
		})
	}
}

func TestADismissedRunStaysDismissed(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			c := newScene(t)
			random := rand.New(rand.NewPCG(seed, 1))
			r := c.Launch("x", "t0")
			kept := feed.New(c.Store, all.Providers())
			for range random.IntN(10) {
				randomStep(random, r)
			}
			c.Check(c.Store.Dismiss([]board.Dismissal{c.group().Dismissal()}))
			for step := range 40 {
				randomStep(random, r)
				if step%10 == 0 {
					// Its launch is delivered again.
					c.Launch("x", "t0")
				}
				for _, b := range []board.Snapshot{kept.Once(), c.Board()} {
					for _, s := range b.Sessions() {
						equal(t, "groups", len(s.Groups), 0)
					}
				}
			}
		})
	}
}
