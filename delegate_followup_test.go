package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"muster/internal/board"
	"muster/internal/delegate"
)

func continuing(task delegate.TaskReport) string { return `"continue":"` + task.ID + `"` }

// spends ends a turn of the thread "talk" with the child's arguments as its answer, and the conversation's totals so far.
func spends(tokens int, cost string) string {
	return fmt.Sprintf(`echo '{"type":"result","subtype":"success","session_id":"talk","total_cost_usd":%s,`+
		`"modelUsage":{"m":{"inputTokens":%d}},"result":"'"$PWD $(echo "$*" | tr -d '"\\')"'"}'`, cost, tokens)
}

func TestAFollowUpKeepsItsConversationDirectoryAndRow(t *testing.T) {
	s := delegating(t)
	s.Repository()
	p := claudeParent(s, "bypassPermissions")
	first := p.delegate(spends(100, "0.1"), waiting, `"isolation":"worktree","model":"big","workflow":{"id":"g","phase":{"index":2}}`)
	p.Event("Stop", `"permission_mode":"plan"`)
	second := p.delegate(spends(130, "0.3"), waiting, continuing(first))
	for _, want := range []string{first.Worktree + " ", "--model big --resume talk --permission-mode dontAsk"} {
		if !strings.Contains(second.Result, want) {
			t.Errorf("the follow-up ran as %q, without %q: %s", second.Result, want, second.Error)
		}
	}
	equal(t, "its branch", second.Branch, first.Branch)
	equal(t, "its usage", second.Usage, board.Usage{Tokens: 30, CostUSD: 0.2})
	rows := p.group().Agents
	equal(t, "the rows", fmt.Sprint(len(rows), rows[0].Attempt, rows[0].PhaseIndex), "1 2 2")

	p.Event("Stop", `"permission_mode":"bypassPermissions"`)
	equal(t, "the access after a read task", p.delegate("say ok", waiting, continuing(second)).Access, board.Read)
}

func TestAFollowUpWithNoGroupKeepsItsRow(t *testing.T) {
	s := delegating(t)
	p := claudeParent(s, "default")
	first := p.delegate("say one", waiting, `"title":"asker"`)
	second := p.delegate("say two", waiting, continuing(first))
	equal(t, "the attempt", fmt.Sprint(second.Attempt, second.Replaces), fmt.Sprint(2, first.ID))
	s.Shows(s.Board, "done {asker:done}")
}

func TestFollowUpsThatAreRefused(t *testing.T) {
	s := delegating(t)
	s.Repository()
	p := claudeParent(s, "bypassPermissions")
	refuses := func(fields, because string) {
		t.Helper()
		p.refuses("delegate_task", `{"task":"say no",`+fields+`}`, because)
	}
	reader := p.delegate("say ok", waiting, `"access":"read"`)
	refuses(`"continue":"task-0000000000000000-1"`, "there is no task")
	refuses(continuing(reader)+`,"access":"edit"`, "of the task to continue")
	refuses(continuing(reader)+`,"provider":"codex"`, "is on claude")
	refuses(continuing(reader)+`,"isolation":"worktree"`, "leave out isolation")
	refuses(continuing(reader)+`,"base":"HEAD"`, "leave out isolation, base")
	refuses(continuing(reader)+`,"worktreeOf":"`+reader.ID+`"`, "and worktreeOf")
	refuses(continuing(reader)+`,"workflow":{"id":"other"}`, "leave out workflow")
	refuses(continuing(p.delegate("true", waiting)), "before it had a conversation")
	refuses(continuing(p.delegate("await never")), "wait for its end")
	refuses(continuing(p.delegate("echo {} > .mcp.json; say ok", waiting, `"isolation":"worktree"`)), ".mcp.json")
	foreign, _, _ := strings.Cut(s.Run("muster", "delegate", "--thread", "other", "--provider", "claude", "--wait", "say ok"), " ")
	refuses(`"continue":"`+foreign+`"`, "another thread")

	homeless := p.delegate(`say 'first\\nsecond'`, waiting, `"isolation":"worktree"`)
	s.Check(os.RemoveAll(homeless.Worktree))
	refuses(continuing(homeless), "is gone")
	s.Check(os.Remove(s.Store.Output(homeless.ID)))
	if shown := s.Run("muster", "task", "open", homeless.ID); !strings.Contains(shown, "second") {
		t.Errorf("task open shows %q", shown)
	}
}

func TestAConversationIsOpenOrContinuedButNeverBoth(t *testing.T) {
	s := delegating(t)
	p := claudeParent(s, "default")
	first := p.delegate("say ok", waiting)
	open := exec.Command("muster", "task", "open", first.ID)
	keys, err := open.StdinPipe()
	s.Check(err)
	screen, err := open.StdoutPipe()
	s.Check(err)
	s.Check(open.Start())
	_, err = screen.Read(make([]byte, 100))
	s.Check(err)
	p.refuses("delegate_task", `{"task":"say no",`+continuing(first)+`}`, "is open in")
	s.Check(keys.Close())
	s.Check(open.Wait())

	second := p.delegate("await go; say second", continuing(first))
	if shown, err := s.Try("muster", "task", "open", first.ID); err == nil || !strings.Contains(shown, second.ID) {
		t.Errorf("task open shows %q", shown)
	}
	third := p.delegate("say third", continuing(first))
	s.Write(s.Home+"/go", "")
	if p.ended(third.ID).StartedAt.Before(p.ended(second.ID).EndedAt) {
		t.Error("two follow-ups ran at once")
	}
}
