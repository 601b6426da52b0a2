package feed_test

import (
	"cmp"
	"testing"

	"muster/internal/board"
	"muster/test/stage"
)

func rowOf(b board.Snapshot, thread string) *board.Session {
	for _, s := range b.Sessions() {
		if s.Thread == thread {
			return s
		}
	}
	return nil
}

func prompt(d *stage.Agent, thread, name string) {
	d.Thread = thread
	d.Write(d.Files()+".jsonl", `{"type":"session_meta","payload":{"originator":"codex-tui"}}`+"\n")
	d.Append(d.Origin.Home+"/session_index.jsonl", `{"id":"`+thread+`","thread_name":"`+name+`"}`+"\n")
	d.Event("UserPromptSubmit", `"turn_id":"t"`)
}

func paneOf(b board.Snapshot, thread string) string {
	return cmp.Or(rowOf(b, thread), &board.Session{Pane: "no row"}).Pane
}

func TestASharedServersThreadsAreBoundByTitleAlone(t *testing.T) {
	const (
		one   = "01a2cb72-1f16-7813-a066-704671111111"
		two   = "01a2cb72-2222-7813-a066-704672222222"
		three = "01a2cb72-3333-7813-a066-704673333333"
	)
	s := stage.New(t)
	a := s.AgentInPane(stage.Codex, "work")
	b := s.AgentInPane(stage.Codex, "work")
	d := s.CodexDaemon()
	a.SetTitle("Same | shop")
	b.SetTitle("Same | shop")
	prompt(d, one, "Same")
	prompt(d, two, "Same")
	s.Shows(s.Board, "working | working")
	equal(t, "the panes without evidence", paneOf(s.Board(), one)+paneOf(s.Board(), two), "")

	a.SetTitle("Same | shop | " + two[:29] + "...")
	b.SetTitle("Same | shop | " + one[:29] + "...")
	equal(t, "the panes", paneOf(s.Board(), one)+paneOf(s.Board(), two), b.Pane+a.Pane)

	d.Event("Stop")
	a.SetTitle(three[:29] + "...")
	prompt(d, three, "Next")
	equal(t, "the new thread's pane", paneOf(s.Board(), three), a.Pane)
	equal(t, "the thread that it replaced", paneOf(s.Board(), two), "no row")

	b.Kill()
	equal(t, "what a killed terminal leaves", leftBehind(s.Board()), "failed:died mid-turn:")
	c := s.AgentInPane(stage.Codex, "work")
	c.SetTitle(one[:29] + "...")
	prompt(d, one, "Same")
	equal(t, "the resumed thread's pane", paneOf(s.Board(), one), c.Pane)
}

func TestAThreadWhoseTerminalDiedUnseenHasExited(t *testing.T) {
	// A Codex with another home cannot be showing the thread.
	stage.New(t).Agent(stage.Codex)
	s := stage.New(t)
	a := s.AgentInPane(stage.Codex, "work")
	a.SetTitle("Left behind | shop")
	prompt(s.CodexDaemon(), "thread", "Left behind")
	a.Kill()
	s.Shows(s.Board, "exited")
}
