// Package stage is a throw-away machine for tests: a home, a state directory, a
// repository and, on first use, a private tmux server.
//
// New makes one for code that runs in the test's process, and Apart one for
// other programs only. Agent puts a stand-in for an agent on it, NewReplay acts
// out a recording, and Board and Watch show what muster makes of them.
package stage

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"muster/internal/actor"
	"muster/internal/store"
)

const slowestPoll = 100 * time.Millisecond

// Stage fails its test when anything goes wrong.
type Stage struct {
	T                testing.TB
	Root, Home, Repo string
	// Bin is the first folder on PATH.
	Bin   string
	Store store.Store
	// Env is the environment of the commands that the stage runs. It is nil if that is the process's own.
	Env []string
	// Patience only bounds a failure. Poll is the shortest pause between two looks at a condition.
	Patience, Poll time.Duration
	// Socket is the private tmux server's, which starts on first use.
	Socket string
	served bool
}

// Apart returns a stage that leaves the process's environment alone, so its test can be parallel.
// Its Env is built from nothing. It is for running commands: it has no Store, and its Repo is yet to be made.
func Apart(t testing.TB) *Stage {
	s := &Stage{T: t, Patience: 20 * time.Second, Poll: 5 * time.Millisecond}
	// t.TempDir is too long a prefix for a socket.
	root, err := os.MkdirTemp("/tmp", "stage")
	s.Check(err)
	t.Cleanup(func() {
		s.Until("the stage can be removed", func() bool { return os.RemoveAll(root) == nil })
	})
	s.Root, err = filepath.EvalSymlinks(root)
	s.Check(err)
	s.Home = s.Root + "/home"
	s.Repo = s.Root + "/shop"
	s.Bin = s.Root + "/bin"
	s.Socket = s.Root + "/tmux"
	s.Env = []string{
		"HOME=" + s.Home, "PATH=" + s.Bin + ":" + os.Getenv("PATH"), "TMUX_TMPDIR=" + s.Root,
		"LANG=C.UTF-8", "TERM=xterm-256color", "SHELL=/bin/sh",
	}
	s.Check(os.Mkdir(s.Home, 0o700))
	s.Check(os.Mkdir(s.Bin, 0o700))
	return s
}

// New sets the process's environment to the stage's, so its test cannot be parallel.
func New(t testing.TB) *Stage {
	s := Apart(t)
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if name != "CI" && name != "GORACE" {
			t.Setenv(name, "") // This has the variable restored afterwards.
			s.Check(os.Unsetenv(name))
		}
	}
	for _, entry := range s.Env {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
	s.Env = nil
	var err error
	s.Store, err = store.Default()
	s.Check(err)
	s.Write(s.Repo+"/.git/HEAD", "ref: refs/heads/main\n")
	return s
}

// Fatalf fails the test, and shows the screen of every pane.
func (s *Stage) Fatalf(format string, args ...any) {
	s.T.Helper()
	s.T.Fatalf("%s\n%s", fmt.Sprintf(format, args...), s.screens())
}

// Check fails the test on an error.
func (s *Stage) Check(err error) {
	s.T.Helper()
	if err != nil {
		s.T.Fatal(err)
	}
}

// Write writes a file in place, as Claude does.
func (s *Stage) Write(path, text string) {
	s.T.Helper()
	s.Check(actor.Write(path, text))
}

// Append adds to a file.
func (s *Stage) Append(path, text string) {
	s.T.Helper()
	s.Check(actor.Append(path, text))
}

// Read returns a file's text, or "" if there is none.
func (s *Stage) Read(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}

// Until waits for a condition.
func (s *Stage) Until(what string, holds func() bool) {
	s.T.Helper()
	s.Settles(func() string {
		if holds() {
			return ""
		}
		return "waited in vain until " + what
	})
}

// Settles waits until there is no complaint, and fails with the last one.
func (s *Stage) Settles(complaint func() string) {
	s.T.Helper()
	began := time.Now()
	for {
		text := complaint()
		if text == "" {
			return
		}
		waited := time.Since(began)
		if waited > s.Patience {
			s.Fatalf("%s", text)
		}
		// Most looks start a process, and would take the processor from what is waited for.
		time.Sleep(max(s.Poll, min(waited/2, slowestPoll)))
	}
}

// Seed makes rapid's property tests repeatable. -rapid.seed still chooses another run.
func Seed(t testing.TB) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		if err := flag.Set("rapid.seed", "1"); err != nil {
			t.Fatal(err)
		}
	}
}
