package feed_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"muster/test/stage"
)

// startInPane starts a terminal program that fires no hooks. args only show in its command line.
func startInPane(s *stage.Stage, program, args string) *stage.Agent {
	command := s.Program(program) + ` -c 'echo pid $$ up; read line' ` + args + "; exec cat"
	pane := s.Tmux("new-window", "-d", "-t", "work:", "-c", s.Repo, "-P", "-F", "#{pane_id}", command)
	pid, err := strconv.Atoi(strings.Fields(s.Screen(pane, " up"))[1])
	s.Check(err)
	return s.Adopt(stage.OpenCode, pid, pane)
}

func TestEachThreadOfAServerHasTheRowOfItsAttachedPane(t *testing.T) {
	const long = "A title that is too long for a terminal to show whole"
	s := stage.New(t)
	server := s.Agent(stage.OpenCode, "serve", "--port", "4096")
	server.Shared = true
	stranger := startInPane(s, "opencode", "attach http://127.0.0.1:5000")
	a := startInPane(s, "opencode", "attach http://127.0.0.1:4096")
	b := startInPane(s, "opencode", "attach http://127.0.0.1:4096")
	stranger.SetTitle("OC | Short")
	a.SetTitle("OC | Short")
	b.SetTitle("OC | " + long[:37] + "...")
	const prompted = `{"type":"message.part.updated","properties":{"sessionID":%q,"part":{"type":"text","text":%q}}}`
	server.Hook(fmt.Sprintf(`[{"type":"muster.started"},`+prompted+","+prompted+"]", "one", "Short", "two", long))
	s.Shows(s.Board, "working | working")
	equal(t, "the panes", paneOf(s.Board(), "one")+paneOf(s.Board(), "two"), a.Pane+b.Pane)

	b.Kill()
	equal(t, "a thread that works on after its terminal has exited", paneOf(s.Board(), "two"), "")
	opencode(server, "one", "session.idle", "")
	a.SetTitle("OC | " + long[:37] + "...")
	equal(t, "the thread that the terminal went on to", paneOf(s.Board(), "two"), a.Pane)
	equal(t, "the resting thread that it left", paneOf(s.Board(), "one"), "no row")
	a.SetTitle("OC | Short")
	equal(t, "the thread that it came back to", paneOf(s.Board(), "one"), a.Pane)

	c := startInPane(s, "opencode", "attach http://127.0.0.1:4096")
	c.SetTitle("OC | Twin")
	server.Hook(fmt.Sprintf("["+prompted+","+prompted+"]", "three", "Twin", "four", "Twin"))
	equal(t, "the panes of namesakes", paneOf(s.Board(), "three")+paneOf(s.Board(), "four"), "")
}
