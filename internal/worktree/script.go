package worktree

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"muster/internal/git"
	"muster/internal/proc"
	"muster/internal/text"
)

const (
	// defaultLimit is how long a script may run, unless the repository says otherwise.
	defaultLimit = 15 * time.Minute
	// keptOutput is how much of the end of a script's output is kept, and tailLines how much of that a failure shows.
	keptOutput = 256 << 10
	tailLines  = 40
	tailBytes  = 3000
	// scriptGrace is how long a script has to end once it is told to, and how long what it leaves may hold its output open.
	scriptGrace = 2 * time.Second
)

// Script is a shell command that the user has set in a repository's git configuration, such as muster.setup.
type Script struct {
	// Key names the setting, and Command is its value, which is empty if there is none.
	Key, Command string
	Limit        time.Duration
}

// scriptOf reads a setting, and the one that limits its time.
func scriptOf(r git.Runner, key string) (Script, error) {
	s := Script{Key: key, Limit: defaultLimit}
	settings, err := r.Settings()
	var limit string
	for _, setting := range settings {
		switch setting.Key {
		case key:
			s.Command = strings.TrimSpace(setting.Value)
		case key + "timeout":
			limit = setting.Value
		}
	}
	if err != nil || limit == "" || s.Command == "" {
		return s, err
	}
	if s.Limit, err = time.ParseDuration(limit); err != nil || s.Limit <= 0 {
		return s, fmt.Errorf("git's setting %sTimeout is %q, which is not a time such as 90s or 30m", key, text.Line(limit))
	}
	return s, nil
}

// ScriptFailure is the error of a script that ran, and did not end well.
type ScriptFailure struct {
	Script
	// ExitCode is -1 if it was ended, as for running past its limit.
	ExitCode int
	TimedOut bool
	// Tail is the end of its output, harmless to print.
	Tail string
}

// Headline says how it failed, without its output.
func (f *ScriptFailure) Headline() string {
	switch {
	case f.TimedOut:
		return fmt.Sprintf("%s was stopped after %s, its limit in %[1]sTimeout", f.Key, f.Limit)
	case f.ExitCode < 0:
		return f.Key + " was killed"
	}
	return fmt.Sprintf("%s failed with exit code %d", f.Key, f.ExitCode)
}

func (f *ScriptFailure) Error() string {
	return strings.TrimSuffix(f.Headline()+":\n"+f.Tail, ":\n")
}

// tethered runs the command $1, and ends its process group if descriptor 3 closes with no line: muster has then been killed.
// Nobody else could find it on macOS, which hides the environment of its own programs, and so the mark.
const tethered = `(cd /; { read -r _ <&3 || kill -TERM 0; } >/dev/null 2>&1 &); exec /bin/sh -c "$1" 3<&-`

// run runs the script in a folder, with nothing to read and no terminal to ask at. It returns the end of its output,
// all of which also goes to live. If it is stopped, so is all that it has started.
func (s Script) run(ctx context.Context, dir string, live io.Writer, environment ...string) (output []byte, err error) {
	limited, cancel := context.WithTimeout(ctx, s.Limit)
	defer cancel()
	watched, tether, err := os.Pipe()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.Key, err)
	}
	defer watched.Close()
	defer tether.Close()
	mark := "MUSTER_SCRIPT=" + rand.Text()
	cmd := exec.CommandContext(limited, "/bin/sh", "-c", tethered, "muster-script", s.Command)
	cmd.ExtraFiles = []*os.File{watched}
	cmd.Dir = dir
	cmd.Env = append(git.WithoutRepository(cmd.Environ()), append(environment, mark)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	end := &outputEnd{live: live}
	cmd.Stdout, cmd.Stderr = end, end
	cmd.WaitDelay = scriptGrace
	cmd.Cancel = func() error {
		shell, _ := proc.Lookup(cmd.Process.Pid)
		family := proc.Family{Known: []proc.Process{shell.Process}, Mark: mark}
		family.End(scriptGrace)
		return nil
	}
	err = cmd.Run()
	_, _ = fmt.Fprintln(tether) // It cannot fail while this process holds the other end.
	output = end.data[max(len(end.data)-keptOutput, 0):]
	switch {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return output, nil
	case ctx.Err() != nil:
		return output, fmt.Errorf("%s was stopped: %w", s.Key, context.Cause(ctx))
	case cmd.ProcessState == nil:
		return output, fmt.Errorf("%s: %w", s.Key, err)
	}
	failure := &ScriptFailure{Script: s, ExitCode: cmd.ProcessState.ExitCode(), TimedOut: limited.Err() != nil, Tail: tailOf(output)}
	if failure.TimedOut {
		failure.ExitCode = -1
	}
	return output, failure
}

// outputEnd keeps at least the last keptOutput bytes that it is given.
type outputEnd struct {
	live io.Writer
	data []byte
}

func (o *outputEnd) Write(p []byte) (int, error) {
	o.data = append(o.data, p...)
	if len(o.data) > 2*keptOutput {
		o.data = append(o.data[:0], o.data[len(o.data)-keptOutput:]...)
	}
	_, _ = o.live.Write(p) // The script goes on without an audience.
	return len(p), nil
}

func tailOf(output []byte) string {
	end := string(output[max(len(output)-tailBytes, 0):])
	lines := strings.Split(strings.TrimSpace(text.Lines(text.LineFeeds(end))), "\n")
	return strings.Join(lines[max(len(lines)-tailLines, 0):], "\n")
}
