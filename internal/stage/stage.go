// Package stage is a throw-away machine for tests: a home, a state directory,
// stand-ins for agents and, on request, a private tmux server.
package stage

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"muster/internal/board"
	"muster/internal/feed"
	"muster/internal/provider/all"
	"muster/internal/store"
)

// patience only bounds a failure: a condition that holds is seen at once.
const patience = 20 * time.Second

// Stage fails its test when anything goes wrong.
type Stage struct {
	T                testing.TB
	Root, Home, Repo string
	Store            store.Store
	// Socket is the private tmux server's, which starts on first use.
	Socket string
	served bool
}

// New sets the process's environment to the stage's, so its test cannot be parallel.
func New(t testing.TB) *Stage {
	// t.TempDir is too long a prefix for a socket.
	root, err := os.MkdirTemp("/tmp", "stage")
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	s := &Stage{T: t, Root: root, Home: root + "/home", Repo: root + "/shop", Socket: root + "/tmux"}
	s.Check(err)
	t.Cleanup(func() { s.Until("the stage can be removed", func() bool { return os.RemoveAll(root) == nil }) })
	path := os.Getenv("PATH")
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if name != "CI" && name != "GORACE" {
			t.Setenv(name, "")
			s.Check(os.Unsetenv(name))
		}
	}
	for name, value := range map[string]string{
		"HOME": s.Home, "PATH": root + "/bin:" + path, "TMUX_TMPDIR": root, "LANG": "C.UTF-8", "TERM": "xterm-256color", "SHELL": "/bin/sh",
	} {
		t.Setenv(name, value)
	}
	s.Store, err = store.Default()
	s.Check(err)
	s.Check(os.MkdirAll(s.Home, 0o700))
	s.Check(os.MkdirAll(root+"/bin", 0o700))
	s.Write(s.Repo+"/.git/HEAD", "ref: refs/heads/main\n")
	return s
}

// Check fails the test on an error.
func (s *Stage) Check(err error) {
	s.T.Helper()
	if err != nil {
		s.T.Fatal(err)
	}
}

// Write writes a file in place, as Claude does.
func (s *Stage) Write(path, text string) { s.put(path, text, os.O_TRUNC) }

// Append adds to a file.
func (s *Stage) Append(path, text string) { s.put(path, text, os.O_APPEND) }

func (s *Stage) put(path, text string, mode int) {
	s.T.Helper()
	s.Check(os.MkdirAll(filepath.Dir(path), 0o700))
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|mode, 0o600)
	s.Check(err)
	_, err = f.WriteString(text)
	s.Check(err)
	s.Check(f.Close())
}

// Read returns a file's text, or "" if there is none.
func (s *Stage) Read(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}

// Run runs a program to its end in the repository and returns what it printed.
func (s *Stage) Run(name string, args ...string) string {
	s.T.Helper()
	cmd := exec.Command(name, args...)
	cmd.Dir = s.Repo
	out, err := cmd.CombinedOutput()
	if err != nil {
		s.T.Fatalf("%s %q: %v\n%s", name, args, err, out)
	}
	return strings.TrimSuffix(string(out), "\n")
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
	for deadline := time.Now().Add(patience); ; time.Sleep(5 * time.Millisecond) {
		text := complaint()
		if text == "" {
			return
		}
		if time.Now().After(deadline) {
			s.T.Fatal(text)
		}
	}
}

// Board returns what a muster started just now would show.
func (s *Stage) Board() board.Snapshot { return feed.New(s.Store, all.Providers()).Once() }

// Watch starts a feed, as an open dashboard has, and returns a function that gives its newest snapshot.
func (s *Stage) Watch() func() board.Snapshot {
	var newest atomic.Pointer[board.Snapshot]
	ctx, stop := context.WithCancel(context.Background())
	done := make(chan error)
	go func() {
		done <- feed.New(s.Store, all.Providers()).Run(ctx, func(b board.Snapshot) { newest.Store(&b) })
	}()
	s.T.Cleanup(func() {
		stop()
		s.Check(<-done)
	})
	s.Until("the first snapshot", func() bool { return newest.Load() != nil })
	return func() board.Snapshot { return *newest.Load() }
}

// Shows waits until a board has the given Outline.
func (s *Stage) Shows(b func() board.Snapshot, want string) {
	s.T.Helper()
	s.Settles(func() string {
		if got := Outline(b()); got != want {
			return "the board is\n\t" + got + "\nwant\n\t" + want
		}
		return ""
	})
}

// Outline writes a board's states on a line: "working {sub:done} [name:working a:done b:working] | idle".
func Outline(b board.Snapshot) string {
	agents := func(all []*board.Agent) (words []string) {
		for _, a := range all {
			words = append(words, a.Label+":"+string(a.State))
		}
		return words
	}
	var sessions []string
	for _, s := range b.Sessions() {
		text := string(s.State)
		if len(s.Subagents) > 0 {
			text += " {" + strings.Join(agents(s.Subagents), " ") + "}"
		}
		for _, w := range s.Groups {
			text += " [" + strings.Join(append([]string{w.Name + ":" + string(w.State)}, agents(w.Agents)...), " ") + "]"
		}
		sessions = append(sessions, text)
	}
	return strings.Join(sessions, " | ")
}

// Repository makes Repo a real git repository with one commit.
func (s *Stage) Repository() {
	s.Write(s.Home+"/.gitconfig", "[user]\nname = Test\nemail = test@example.com\n")
	s.Run("git", "init", "-q")
	s.Run("git", "commit", "-q", "--allow-empty", "-m", "Start")
}

// Seed makes rapid's property tests repeatable. -rapid.seed still chooses another run.
func Seed(t testing.TB) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		if err := flag.Set("rapid.seed", "1"); err != nil {
			t.Fatal(err)
		}
	}
}

// Hostile is text that would act if it reached a terminal, tmux or a shell as it is.
func Hostile() []string {
	return []string{
		"\x1b[2J\x1b[31m", "\x1b]52;c;eA==\x07", "\x1bPtmux;\x1b\\", "\u009b2J\u009d0;x\u009c", "\x9b\xff", "\u202e\u2066", "⚠\ufe0f",
		"#(touch ran)#{pid}#[bg=red]", "$(touch ran)`touch ran`;", "\r\n\t\x00\x07\x08", "\u2028",
	}
}

// Harmful returns the first character of a text that could act on a terminal, or "".
func Harmful(text string) string {
	for _, r := range text {
		if r == utf8.RuneError && !utf8.ValidString(text) || unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Variation_Selector, unicode.Zl, unicode.Zp) {
			return fmt.Sprintf("%U", r)
		}
	}
	return ""
}

// Harmless fails a test unless each text is a short line that cannot act on a terminal.
func Harmless(t testing.TB, texts ...string) {
	for _, text := range texts {
		if Harmful(text) != "" || len([]rune(text)) > board.TextLimit {
			t.Fatalf("%q", text)
		}
	}
}
