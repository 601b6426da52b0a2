package codex

import (
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"muster/internal/board"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/store"
)

func TestDoctorChecksTheDaemon(t *testing.T) {
	_, s := startDaemon(t)
	home := s.Record.Home
	t.Setenv("CODEX_HOME", home)
	says := func(level provider.Level, text string) {
		t.Helper()
		if got := (Provider{}).CheckAnswers(t.Context()); got.Level != level || !strings.Contains(got.Text, text) {
			t.Errorf("want %q, got %+v", text, got)
		}
	}
	says(provider.Fine, "dashboards answer")

	socket, err := filepath.EvalSymlinks(filepath.Join(home, "app-server-control", "app-server-control.sock"))
	must(t, err)
	must(t, os.Remove(socket))
	says(provider.Fine, "starts with Codex")

	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket})
	must(t, err)
	go func() {
		if conn, err := listener.Accept(); err == nil {
			_ = conn.Close()
		}
	}()
	says(provider.Advice, "does not respond")

	// A daemon that was killed leaves its socket behind.
	listener.SetUnlinkOnClose(false)
	must(t, listener.Close())
	must(t, os.WriteFile(filepath.Join(home, "config.toml"), []byte("[features]\ndaemon_auto_start = false\n"), 0o600))
	says(provider.Advice, "daemon_auto_start")
}

func TestEachAnswerClosesOneEarlierRequestOfItsAgent(t *testing.T) {
	request := func(agent string, second int64) session.Request {
		return session.Request{Agent: agent, State: session.Blocked, At: time.Unix(second, 0)}
	}
	answer := func(agent string, second int64) store.Sent {
		return store.Sent{SentAnswer: board.SentAnswer{Thread: agent, At: time.Unix(second, 0)}}
	}
	lead, first, second := request("", 10), request("helper", 11), request("helper", 12)
	for name, c := range map[string]struct {
		sent []store.Sent
		left []session.Request
	}{
		"an old answer": {[]store.Sent{answer("helper", 9)}, []session.Request{lead, first, second}},
		"the lead's":    {[]store.Sent{answer("", 20)}, []session.Request{first, second}},
		"one of two":    {[]store.Sent{answer("helper", 20)}, []session.Request{lead, second}},
		"both":          {[]store.Sent{answer("helper", 20), answer("helper", 21)}, []session.Request{lead}},
	} {
		got := withoutAnswered(&session.Record{Requests: []session.Request{lead, first, second}}, c.sent)
		if !slices.Equal(got.Requests, c.left) {
			t.Errorf("%s left %+v", name, got.Requests)
		}
	}
}
