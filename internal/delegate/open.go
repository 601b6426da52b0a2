package delegate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"syscall"

	"muster/internal/delegate/run"
	"muster/internal/disk"
	"muster/internal/git"
	"muster/internal/ledger"
	"muster/internal/provider"
	"muster/internal/store"
	"muster/internal/text"
)

// Follow prints what a task's child does, as harmless text, until the task ends, and then its result.
func (s Service) Follow(ctx context.Context, id string, out io.Writer) error {
	l, t, err := ledger.Find(s.Store, id)
	if err != nil {
		return err
	}
	child, err := s.ChildOf(t.Provider)
	if err != nil {
		return err
	}
	say := func(line string) {
		if err == nil {
			_, err = fmt.Fprintln(out, text.Line(line))
		}
	}
	say(fmt.Sprintf("%s (%s, %s access)", cmp.Or(t.Title, t.Gist), t.Provider, t.Access))
	var tail disk.Tail
	progress := provider.Output{Dir: t.Dir}
	l.Await(ctx, math.MaxInt64, func() bool {
		// There is no output while the task is queued, nor once it has been pruned.
		_ = tail.Forward(s.Store.Output(id), disk.Reader{Line: func(line []byte) bool {
			before := progress.Preview
			child.ReadOutput(&progress, line)
			if progress.Preview != before {
				say(progress.Preview)
			}
			return true
		}})
		return err != nil || !l.IsActive(t.Seq)
	})
	t = cmp.Or(l.Task(t.Seq), t)
	say(fmt.Sprintf("[%s] %s", t.Status, cmp.Or(t.Error, t.OpenQuestion())))
	if run.CheckDir(t.Dir) != nil {
		say(fmt.Sprintf("Its directory %s is gone, so its conversation cannot be resumed.", t.Dir))
	}
	report, reportErr := s.taskReport(l, t)
	if err == nil && report.Result != "" {
		_, err = fmt.Fprintln(out, "\n"+text.Lines(report.Result))
	}
	return errors.Join(err, reportErr)
}

// Resume runs the provider's own resume of an ended task's thread in this terminal. It returns false, and does
// nothing, if there is no thread yet, its directory is gone or the provider has no resume.
func (s Service) Resume(ctx context.Context, id string) (bool, error) {
	l, t, err := ledger.Find(s.Store, id)
	if err != nil {
		return false, err
	}
	resumable := !t.Status.Active() && text.SafeID(t.Thread) && run.CheckDir(t.Dir) == nil
	resumeArgs := s.Providers.Get(t.Provider).ResumeArgs
	if resumeArgs == nil || !resumable {
		return false, nil
	}
	unlock, err := ledger.LockConversation(s.Store, t)
	if errors.Is(err, store.ErrBusy) {
		return false, errors.New("this conversation is already open in another terminal")
	}
	if err != nil {
		return false, err
	}
	defer unlock()
	l.Refresh()
	if followUp := activeInConversation(l, t); followUp != nil {
		return false, fmt.Errorf("a follow-up has this conversation; to watch it, run `muster task open %s`", followUp.ID)
	}
	cmd := exec.CommandContext(ctx, string(t.Provider), resumeArgs(t.Thread, t.Access)...)
	cmd.Dir = t.Dir
	cmd.Env = git.WithoutRepository(cmd.Environ())
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	// When its window closes, only muster hears of it.
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGHUP) }
	cmd.WaitDelay = run.KillGrace
	if err := cmd.Run(); err != nil {
		return true, fmt.Errorf("%s: %w", t.Provider, err)
	}
	return true, nil
}
