package feed_test

import (
	"cmp"
	"encoding/json"
	"strings"
	"testing"

	"muster/internal/board"
	"muster/internal/stage"
)

func daemon(s *stage.Stage) *stage.Agent {
	d := s.Agent(board.Codex, "app-server")
	d.Shared = true
	return d
}

func entitle(a *stage.Agent, title string) { a.Tmux("select-pane", "-t", a.Pane, "-T", title) }

func rowOf(b board.Snapshot, thread string) *board.Session {
	for _, s := range b.Sessions() {
		if s.Thread == thread {
			return s
		}
	}
	return nil
}

// TestCodexRecordings has Codex's default titles, which hold a thread's name and not its id.
func TestCodexRecordings(t *testing.T) {
	recordings(t, board.Codex, func(t *testing.T, path string) {
		s := stage.New(t)
		live, shared := s.Watch(), daemon(s)
		terminals, threads := map[string]*stage.Agent{}, map[string]string{}
		s.Play(path, func(l stage.Line) {
			switch l.Kind {
			case "hook":
				var p struct {
					Thread string `json:"session_id"`
				}
				s.Check(json.Unmarshal(l.Payload, &p))
				threads[l.PaneName()] = p.Thread
				if strings.Contains(path, "no-daemon") {
					shared = terminals[l.PaneName()]
				}
				shared.Hook(string(l.Payload))
			case "exit":
				terminals[l.PaneName()].Kill()
			case "truth":
				for name, title := range l.Titles {
					if terminals[name] == nil {
						terminals[name] = s.AgentInPane(board.Codex, "work")
					}
					entitle(terminals[name], strings.Replace(title, "repo", "shop", 1))
				}
				for name := range l.States() {
					for _, view := range []func() board.Snapshot{live, s.Board} {
						s.Settles(func() string {
							row := rowOf(view(), threads[name])
							if row != nil && row.Pane != terminals[name].Pane {
								return l.Note + ": the pane is " + row.Pane
							}
							return stage.RowDiffers(l, name, row, threads[name] != "")
						})
					}
				}
			default:
				s.File(l)
			}
		})
	})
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
	const one, two, three = "01a2cb72-1f16-7813-a066-704671111111", "01a2cb72-2222-7813-a066-704672222222", "01a2cb72-3333-7813-a066-704673333333"
	s := stage.New(t)
	a, b, d := s.AgentInPane(board.Codex, "work"), s.AgentInPane(board.Codex, "work"), daemon(s)
	entitle(a, "Same | shop")
	entitle(b, "Same | shop")
	prompt(d, one, "Same")
	prompt(d, two, "Same")
	s.Shows(s.Board, "working | working")
	equal(t, "the panes without evidence", paneOf(s.Board(), one)+paneOf(s.Board(), two), "")

	entitle(a, "Same | shop | "+two[:29]+"...")
	entitle(b, "Same | shop | "+one[:29]+"...")
	equal(t, "the panes", paneOf(s.Board(), one)+paneOf(s.Board(), two), b.Pane+a.Pane)

	entitle(a, three[:29]+"...")
	prompt(d, three, "Next")
	equal(t, "the new thread's pane", paneOf(s.Board(), three), a.Pane)
	equal(t, "the thread that it replaced", paneOf(s.Board(), two), "no row")

	b.Kill()
	equal(t, "a killed terminal's thread", paneOf(s.Board(), one), "no row")
	c := s.AgentInPane(board.Codex, "work")
	entitle(c, one[:29]+"...")
	prompt(d, one, "Same")
	equal(t, "the resumed thread's pane", paneOf(s.Board(), one), c.Pane)
}

func TestAThreadWhoseTerminalDiedUnseenHasExited(t *testing.T) {
	// A Codex with another home cannot be showing the thread.
	stage.New(t).Agent(board.Codex)
	s := stage.New(t)
	a := s.AgentInPane(board.Codex, "work")
	entitle(a, "Left behind | shop")
	prompt(daemon(s), "thread", "Left behind")
	a.Kill()
	s.Shows(s.Board, "")
}
