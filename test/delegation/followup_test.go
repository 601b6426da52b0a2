package delegation

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"muster/internal/session"
	"muster/test/rig"
)

// spends ends a turn of the thread "talk" with the child's arguments as its answer, and the conversation's totals so far.
func spends(tokens int, cost string) string {
	return fmt.Sprintf(`echo '{"type":"result","subtype":"success","session_id":"talk","total_cost_usd":%s,`+
		`"modelUsage":{"m":{"inputTokens":%d}},"result":"'"$PWD $(echo "$*" | tr -d '"\\')"'"}'`, cost, tokens)
}

func TestAFollowUpKeepsItsConversationDirectoryAndRow(t *testing.T) {
	s := rig.Delegating(t)
	s.Repository()
	p := rig.ClaudeParent(s, "bypassPermissions")
	first := p.Delegate(spends(100, "0.1"), rig.Waiting, `"isolation":"worktree","model":"big","workflow":{"id":"g","phase":{"index":2}}`)
	p.Event("Stop", `"permission_mode":"plan"`)
	second := p.Delegate(spends(130, "0.3"), rig.Waiting, rig.Continuing(first))
	for _, want := range []string{first.Worktree + " ", "--model big --resume talk --permission-mode dontAsk"} {
		if !strings.Contains(second.Result, want) {
			t.Errorf("the follow-up ran as %q, without %q: %s", second.Result, want, second.Error)
		}
	}
	rig.Equal(t, "its branch", second.Branch, first.Branch)
	rig.Equal(t, "its usage", second.Usage, session.Usage{Tokens: 30, CostUSD: 0.2})
	rows := p.Group().Agents
	rig.Equal(t, "the rows", fmt.Sprint(len(rows), rows[0].Attempt, rows[0].PhaseIndex), "1 2 2")

	p.Event("Stop", `"permission_mode":"bypassPermissions"`)
	rig.Equal(t, "the access after a read task", p.Delegate("say ok", rig.Waiting, rig.Continuing(second)).Access, session.Read)
}

func TestAFollowUpWithNoGroupKeepsItsRow(t *testing.T) {
	s := rig.Delegating(t)
	p := rig.ClaudeParent(s, "default")
	first := p.Delegate("say one", rig.Waiting, `"title":"asker"`)
	second := p.Delegate("say two", rig.Waiting, rig.Continuing(first))
	rig.Equal(t, "the attempt", fmt.Sprint(second.Attempt, second.Replaces), fmt.Sprint(2, first.ID))
	s.Shows(s.Board, "done {asker:done}")
}

func TestFollowUpsThatAreRefused(t *testing.T) {
	s := rig.Delegating(t)
	s.Repository()
	p := rig.ClaudeParent(s, "bypassPermissions")
	refuses := func(fields, because string) {
		t.Helper()
		p.Refuses("delegate_task", `{"task":"say no",`+fields+`}`, because)
	}
	reader := p.Delegate("say ok", rig.Waiting, `"access":"read"`)
	refuses(`"continue":"task-0000000000000000-1"`, "there is no task")
	refuses(rig.Continuing(reader)+`,"provider":"codex"`, "is on claude")
	refuses(rig.Continuing(reader)+`,"isolation":"worktree"`, "leave out isolation")
	refuses(rig.Continuing(reader)+`,"base":"HEAD"`, "leave out isolation, base")
	refuses(rig.Continuing(reader)+`,"worktreeOf":"`+reader.ID+`"`, "and worktreeOf")
	refuses(rig.Continuing(reader)+`,"workflow":{"id":"other"}`, "leave out workflow")
	refuses(rig.Continuing(p.Delegate("true", rig.Waiting)), "before it had a conversation")
	refuses(rig.Continuing(p.Delegate("await never")), "wait for its end")
	refuses(rig.Continuing(p.Delegate("echo {} > .mcp.json; say ok", rig.Waiting, `"isolation":"worktree"`)), ".mcp.json")
	foreign, _, _ := strings.Cut(s.Run("muster", "delegate", "--thread", "other", "--provider", "claude", "--wait", "say ok"), " ")
	refuses(`"continue":"`+foreign+`"`, "another thread")

	homeless := p.Delegate(`say 'first\\nsecond'`, rig.Waiting, `"isolation":"worktree"`)
	s.Check(os.RemoveAll(homeless.Worktree))
	refuses(rig.Continuing(homeless), "is gone")
	s.Check(os.Remove(s.Store.Output(homeless.ID)))
	if shown := s.Run("muster", "task", "open", homeless.ID); !strings.Contains(shown, "second") {
		t.Errorf("task open shows %q", shown)
	}
}

func TestAConversationIsOpenOrContinuedButNeverBoth(t *testing.T) {
	s := rig.Delegating(t)
	p := rig.ClaudeParent(s, "default")
	first := p.Delegate("say ok", rig.Waiting)
	open := exec.Command("muster", "task", "open", first.ID)
	keys, err := open.StdinPipe()
	s.Check(err)
	screen, err := open.StdoutPipe()
	s.Check(err)
	s.Check(open.Start())
	_, err = screen.Read(make([]byte, 100))
	s.Check(err)
	p.Refuses("delegate_task", `{"task":"say no",`+rig.Continuing(first)+`}`, "is open in")
	s.Check(keys.Close())
	s.Check(open.Wait())

	second := p.Delegate("await go; say second", rig.Continuing(first))
	if shown, err := s.Try("muster", "task", "open", first.ID); err == nil || !strings.Contains(shown, second.ID) {
		t.Errorf("task open shows %q", shown)
	}
	third := p.Delegate("say third", rig.Continuing(first))
	s.Write(s.Home+"/go", "")
	if p.Ended(third.ID).StartedAt.Before(p.Ended(second.ID).EndedAt) {
		t.Error("two follow-ups ran at once")
	}
}
