// Package rig is what the tests of the whole program share: muster on PATH, scripts that act as agents, and a parent with its tools.
package rig

import (
	"encoding/json"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"muster/internal/cli"
	"muster/internal/provider/all"
	"muster/test/stage"
	"muster/test/stage/toy"
)

// Main is a package's TestMain. It puts on PATH muster, a muster-toy that also knows the toy provider, and stray.
func Main(m *testing.M) {
	// A race-enabled binary otherwise sleeps a second as it exits.
	if err := os.Setenv("GORACE", "atexit_sleep_ms=0"); err != nil {
		panic(err)
	}
	testscript.Main(m, map[string]func(){
		"muster":     func() { os.Exit(cli.Main("dev", all.Providers())) },
		"muster-toy": func() { os.Exit(cli.Main("dev", append(all.Providers(), toy.Spec()))) },
		"stray":      stray,
	})
}

// Dashboard opens the real dashboard in a 40-column pane of the first window.
func Dashboard(s *stage.Stage, args ...string) string {
	split := []string{"split-window", "-h", "-l", "40", "-t", "work:0.0", "-P", "-F", "#{pane_id}", "env", "muster"}
	pane := s.Tmux(append(split, args...)...)
	s.Screen(pane, "muster")
	return pane
}

// stray is a command that is hard to end: it leaves its session and ignores SIGTERM. It writes its pid to a file.
func stray() {
	_, _ = syscall.Setsid()
	signal.Ignore(syscall.SIGTERM)
	if os.WriteFile(os.Args[1], []byte(strconv.Itoa(os.Getpid())+"\n"), 0o600) == nil {
		time.Sleep(2 * time.Minute)
	}
}

// Equal fails the test unless got is want.
func Equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

// JSON encodes a value, for comparing.
func JSON[T any](value T) string {
	encoded, _ := json.Marshal(value)
	return string(encoded)
}
