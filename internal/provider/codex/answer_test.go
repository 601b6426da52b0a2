package codex

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"muster/internal/board"
	"muster/internal/provider"
	"muster/internal/session"
)

// fakeDaemon acts as Codex's does: after each response to thread/resume, it repeats that thread's open requests.
type fakeDaemon struct {
	mu      sync.Mutex
	loaded  []string
	open    []message
	items   string
	joined  []string
	replies []string
}

func startDaemon(t *testing.T, open ...message) (*fakeDaemon, *board.Session) {
	// The test's own folder can be too long for a socket's path.
	short, err := os.MkdirTemp("/tmp", "daemon")
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(short) })
	listener, err := net.Listen("unix", filepath.Join(short, "socket"))
	must(t, err)
	home := filepath.Join(t.TempDir(), strings.Repeat("deep", 30))
	must(t, os.MkdirAll(filepath.Join(home, "app-server-control"), 0o700))
	must(t, os.Symlink(listener.Addr().String(), filepath.Join(home, "app-server-control", "app-server-control.sock")))

	d := &fakeDaemon{loaded: []string{"lead", "helper", "fleeting", "stranger"}, open: open}
	server := &http.Server{Handler: d}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	return d, &board.Session{Thread: "lead", Record: &session.Record{Origin: session.Origin{Shared: true, Home: home}, Dir: "/shop"}}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (d *fakeDaemon) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	socket, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer func() { _ = socket.CloseNow() }()
	for {
		var m message
		if wsjson.Read(r.Context(), socket, &m) != nil {
			return
		}
		for _, out := range d.respond(m) {
			_ = wsjson.Write(r.Context(), socket, out)
		}
	}
}

func (d *fakeDaemon) respond(m message) []message {
	d.mu.Lock()
	defer d.mu.Unlock()
	result := func(text string) []message { return []message{{ID: m.ID, Result: json.RawMessage(text)}} }
	switch m.Method {
	case "initialize":
		return result(`{}`)
	case "thread/loaded/list":
		return result(`{"data":["` + strings.Join(d.loaded, `","`) + `"]}`)
	case "thread/resume":
		var params resumption
		_ = json.Unmarshal(m.Params, &params)
		d.joined = append(d.joined, params.Thread)
		if params.Thread == "fleeting" {
			return []message{{ID: m.ID, Error: &refusal{"no rollout found"}}}
		}
		out := result(`{}`)
		if params.Page != nil {
			out = result(`{"initialTurnsPage":{"data":[{"items":[` + d.items + `]}]}}`)
		}
		for _, request := range d.open {
			// A stranger's request stands for those that reach a client unasked.
			if strings.Contains(string(request.Params), `"`+params.Thread+`"`) || strings.Contains(string(request.Params), "stranger") {
				out = append(out, request)
			}
		}
		return out
	case "":
		d.replies = append(d.replies, fmt.Sprintf("%s %s", m.ID, m.Result))
		d.open = slices.DeleteFunc(d.open, hasID(m.ID))
		return []message{{Method: "serverRequest/resolved", Params: json.RawMessage(`{"requestId":` + string(m.ID) + `}`)}}
	}
	return nil
}

// with runs f while no client is served.
func (d *fakeDaemon) with(f func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	f()
}

func asking(number int, thread, method, params string) message {
	return message{
		ID: json.RawMessage(fmt.Sprint(number)), Method: method,
		Params: json.RawMessage(fmt.Sprintf(`{"threadId":%q,"itemId":"item",%s}`, thread, params)),
	}
}

func pendingOf(t *testing.T, s *board.Session, count int) []provider.Asked {
	t.Helper()
	pending, err := Provider{}.Pending(t.Context(), s)
	if err != nil || len(pending) != count {
		t.Fatalf("want %d requests, got %+v, %v", count, pending, err)
	}
	return pending
}

func TestRequestsAreShownWholeAndAnswered(t *testing.T) {
	allow := board.Answer{Allow: true}
	const questions = `"questions":[{"id":"a","question":"Colour?","isOther":true,"options":[{"label":"Red"},{"label":"Blue"}]},` +
		`{"id":"b","question":"Size?","options":null}]`
	const call = `"serverName":"db","message":"Allow drop?","_meta":{"codex_approval_kind":"mcp_tool_call","tool_params":{"table":"users"}}`
	for name, c := range map[string]struct {
		method, params, items string
		answer                board.Answer
		text, reply           string
	}{
		"command": {
			method: commandApproval,
			params: `"command":"/bin/bash -lc \"touch 'a b'\"","cwd":"/shop","environmentId":"local","reason":null`,
			answer: allow, text: "touch 'a b'", reply: `{"decision":"accept"}`,
		},
		"command with more to it": {
			method: commandApproval, params: `"command":"bash -c ls x","cwd":"/etc","environmentId":"far","novel":{"root":true}`,
			text: "bash -c ls x\n\ncwd: /etc\nenvironmentId: far\nnovel: {\"root\":true}", reply: `{"decision":"decline"}`,
		},
		"network": {
			method: commandApproval, params: `"networkApprovalContext":{"host":"example.com"}`,
			answer: allow, text: `networkApprovalContext: {"host":"example.com"}`, reply: `{"decision":"accept"}`,
		},
		"edit": {
			method: editApproval, params: `"reason":"tidy"`,
			items: `{"id":"earlier","changes":[{"path":"/old","kind":{"type":"add"},"diff":"no\n"}]},{"id":"item","changes":[
				{"path":"/a\n+ b","kind":{"type":"add"},"diff":"-one\n\n"}, {"path":"/c","kind":{"type":"delete"},"diff":"two"},
				{"path":"/d","kind":{"type":"update","move_path":"/e"},"diff":"@@ -1,2 +1,2 @@\n same\n-old\n+new\n"}]}`,
			answer: allow, reply: `{"decision":"accept"}`,
			text: "add \"/a\\n+ b\"\n+ -one\n+ \n\ndelete /c\n- two\n\n" +
				"update /d, and move it to /e\n@@ -1,2 +1,2 @@\n  same\n- old\n+ new\n\nreason: tidy",
		},
		"questions": {
			method: userInput, params: questions,
			answer: board.Answer{Allow: true, Replies: []board.Reply{{Picked: []int{1}}, {Text: "big"}}},
			reply:  `{"answers":{"a":{"answers":["Blue"]},"b":{"answers":["big"]}}}`,
		},
		"questions declined": {method: userInput, params: questions, reply: `{"answers":{}}`},
		"call to a server": {
			method: elicitation, params: call, answer: allow,
			text: "Allow drop?\n\ntable: users", reply: `{"action":"accept","content":null}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			d, s := startDaemon(t, asking(0, "lead", c.method, c.params))
			d.with(func() { d.items = c.items })
			asked := pendingOf(t, s, 1)[0]
			if asked.Request.Text != c.text || asked.Why != "" || asked.Request.Partial {
				t.Errorf("got %#v", asked)
			}
			must(t, c.answer.Fits(asked.Request))
			must(t, Provider{}.Answer(t.Context(), s, asked, c.answer))
			if err := (Provider{}).Answer(t.Context(), s, asked, c.answer); !errors.Is(err, board.ErrRequestGone) {
				t.Errorf("a second answer: %v", err)
			}
			d.with(func() {
				if !slices.Equal(d.replies, []string{"0 " + c.reply}) {
					t.Errorf("sent %q", d.replies)
				}
			})
		})
	}
}

func TestSomeRequestsAreLeftToThePane(t *testing.T) {
	for name, m := range map[string]message{
		"no command":          asking(0, "lead", commandApproval, `"command":["ls"]`),
		"input to a terminal": asking(0, "lead", commandApproval, `"command":"sh","kind":"writeStdin"`),
		"not just once":       asking(0, "lead", commandApproval, `"command":"ls","availableDecisions":["acceptForSession","cancel"]`),
		"lasting access":      asking(0, "lead", editApproval, `"grantRoot":"/"`),
		"an edit not found":   asking(0, "lead", editApproval, `"itemId":"other"`),
		"permissions":         asking(0, "lead", permissionApproval, `"permissions":{"network":{"enabled":true}}`),
		"a secret":            asking(0, "lead", userInput, `"questions":[{"id":"a","question":"Password?","isSecret":true}]`),
		"a server's form":     asking(0, "lead", elicitation, `"serverName":"db","message":"Name?"`),
	} {
		t.Run(name, func(t *testing.T) {
			d, s := startDaemon(t, m)
			d.with(func() { d.items = `{"id":"item","changes":[{"path":"/a","kind":{"type":"add"},"diff":"x"}]}` })
			if asked := pendingOf(t, s, 1)[0]; asked.Why == "" && !asked.Request.Partial {
				t.Errorf("answerable: %+v", asked)
			}
		})
	}
}

func TestOnlyASessionsOwnLoadedThreadsAreJoined(t *testing.T) {
	d, s := startDaemon(t,
		asking(9, "helper", commandApproval, `"command":"first"`),
		asking(10, "lead", commandApproval, `"command":"second"`),
		asking(11, "stranger", commandApproval, `"command":"third"`),
		asking(12, "lead", "item/tool/call", `"tool":"the pane's own"`))
	s.Requests = []session.Request{{Agent: "fleeting"}, {Agent: "helper"}, {Agent: "unloaded"}}
	pending := pendingOf(t, s, 2)
	if pending[0].Agent != "helper" || pending[1].Agent != "" {
		t.Errorf("got %+v", pending)
	}
	must(t, Provider{}.Answer(t.Context(), s, pending[0], board.Answer{}))
	s.Thread = "elsewhere"
	if _, err := (Provider{}).Pending(t.Context(), s); err == nil {
		t.Error("a thread that the daemon does not hold is within reach")
	}
	d.with(func() {
		if slices.Contains(d.joined, "unloaded") || slices.Contains(d.joined, "elsewhere") {
			t.Errorf("joined %q", d.joined)
		}
		if !slices.Equal(d.replies, []string{`9 {"decision":"decline"}`}) {
			t.Errorf("sent %q", d.replies)
		}
	})
}

func TestAnAnswerFitsNoOtherRequestOfTheSameNumber(t *testing.T) {
	d, s := startDaemon(t, asking(0, "lead", commandApproval, `"command":"ls"`))
	asked := pendingOf(t, s, 1)[0]
	for _, params := range []string{`"command":"rm -r ."`, `"command":"ls","itemId":"next"`} {
		d.with(func() { d.open = []message{asking(0, "lead", commandApproval, params)} })
		if err := (Provider{}).Answer(t.Context(), s, asked, board.Answer{Allow: true}); !errors.Is(err, board.ErrRequestGone) {
			t.Errorf("%s: %v", params, err)
		}
	}
}

func TestASessionOutOfReachSaysWhy(t *testing.T) {
	_, s := startDaemon(t)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := (Provider{}).Pending(ended, s); !errors.Is(err, context.Canceled) {
		t.Errorf("out of time: %v", err)
	}
	s.Record.Home = t.TempDir()
	if _, err := (Provider{}).Pending(t.Context(), s); !errors.Is(err, errNoDaemon) {
		t.Errorf("with no daemon: %v", err)
	}
	s.Record.Shared = false
	if _, err := (Provider{}).Pending(t.Context(), s); !errors.Is(err, errOwnProcess) {
		t.Errorf("with --no-daemon: %v", err)
	}
}
