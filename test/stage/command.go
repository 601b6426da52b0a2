package stage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"
)

// commandLimit ends a command that hangs.
const commandLimit = 2 * time.Minute

// Run runs a program that must succeed in the repository, and returns all that it printed.
func (s *Stage) Run(name string, args ...string) string {
	s.T.Helper()
	var out strings.Builder
	if err := s.execute(&out, &out, name, args); err != nil {
		s.Fatalf("%v\n%s", err, out.String())
	}
	return strings.TrimSuffix(out.String(), "\n")
}

// Try runs a program that may fail, and returns its standard output. The error quotes its standard error.
func (s *Stage) Try(name string, args ...string) (string, error) {
	var stdout, stderr strings.Builder
	err := s.execute(&stdout, &stderr, name, args)
	if err != nil {
		err = fmt.Errorf("%w\n%s", err, stderr.String())
	}
	return strings.TrimSuffix(stdout.String(), "\n"), err
}

func (s *Stage) execute(stdout, stderr io.Writer, name string, args []string) error {
	ctx, cancel := context.WithTimeout(context.Background(), commandLimit)
	defer cancel()
	line := append([]string{name}, args...)
	if s.Env != nil {
		// Left to itself, exec would search the process's PATH and not the stage's.
		line = append([]string{"/usr/bin/env"}, line...)
	}
	cmd := exec.CommandContext(ctx, line[0], line[1:]...)
	cmd.Env = s.Env
	cmd.Dir = s.Repo
	cmd.Stdout = stdout
	cmd.Stderr = stderr
	cmd.WaitDelay = time.Second // A daemon that it started may keep its output open.
	if err := cmd.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return fmt.Errorf("%s %q: %w", name, args, errors.Join(err, ctx.Err()))
	}
	return nil
}

// Repository makes Repo a real git repository, whose one commit holds the files that are there.
func (s *Stage) Repository() {
	s.Write(s.Home+"/.gitconfig", "[user]\nname = Test\nemail = test@example.com\n")
	s.Run("git", "init", "-q", "--initial-branch=main")
	s.Run("git", "add", ".")
	s.Run("git", "commit", "-q", "--allow-empty", "-m", "Start")
}
