package codex

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"muster/internal/provider"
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
