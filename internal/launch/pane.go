package launch

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/charmbracelet/x/term"
	"golang.org/x/sys/unix"

	"muster/hookrecv"
	"muster/internal/board"
	"muster/internal/git"
	"muster/internal/proc"
	"muster/internal/session"
	"muster/internal/store"
	"muster/internal/text"
	"muster/internal/tmux"
	"muster/internal/worktree"
)

// showEvery is how often the row takes the set-up's latest line.
const showEvery = 500 * time.Millisecond

// Run is what a new pane runs. It returns only if no agent was started.
func (l Launcher) Run(ctx context.Context, input string) error {
	data, err := l.Asker.Tmux().TakeInput(input)
	if err != nil {
		return err
	}
	var o order
	if err := json.Unmarshal(data, &o); err != nil {
		return err
	}
	return l.carryOut(ctx, o)
}

// carryOut leaves the prompt as the form's draft if no agent gets it.
func (l Launcher) carryOut(ctx context.Context, o order) error {
	if !term.IsTerminal(os.Stdin.Fd()) {
		// The prompt may have come through a pipe.
		if terminal, err := os.OpenFile("/dev/tty", os.O_RDWR, 0); err == nil {
			_ = unix.Dup2(int(terminal.Fd()), 0) // The agent says what it lacks.
		}
	}
	environment := o.environment()
	r := l.newRow(o.Row, environment)
	err := r.prepare(ctx, o, environment)
	if err == nil {
		err = r.become(o, environment)
	}
	if draft := l.Store.Draft(board.NewDraft); o.Prompt != "" && draft.Text == "" {
		draft.Text = o.Prompt
		err = errors.Join(err, l.Store.SaveDraft(board.NewDraft, draft))
		return fmt.Errorf("%w\nThe prompt is kept: press n on the dashboard", err)
	}
	return err
}

// environment is that of whoever gave the order, but for what describes a pane.
func (o order) environment() []string {
	ofPane := func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains([]string{"TMUX", "TMUX_PANE", "TERM", "COLUMNS", "LINES", "SHLVL"}, name)
	}
	theirs := slices.DeleteFunc(strings.Split(string(o.Environment), "\x00"), func(entry string) bool {
		return ofPane(entry) || strings.HasPrefix(entry, "PWD=")
	})
	own := slices.DeleteFunc(os.Environ(), func(entry string) bool { return !ofPane(entry) })
	return slices.Concat(git.WithoutRepository(theirs), own, []string{"PWD=" + o.Row.Dir})
}

// row is this process's place on the board.
type row struct {
	Launcher
	record session.Record
}

func (l Launcher) newRow(r session.Record, environment []string) *row {
	self, _ := proc.Lookup(os.Getpid())
	server := tmux.Enclosing()
	r.Origin = session.Origin{
		Provider: r.Provider, Process: self.Process, Machine: proc.Here(), Shell: true, Socket: server.Socket, Server: server.PID,
		Home: l.Providers.Get(r.Provider).Home.DirIn(environment),
	}
	r.Above = l.Providers.Ancestors(self.Process)
	r.StartedAt = time.Now().UTC()
	return &row{l, r}
}

func (r *row) show(stage session.Stage, turn session.State, preview string) error {
	r.record.UpdatedAt = time.Now().UTC()
	if r.record.Stage != stage || r.record.Turn != turn {
		r.record.TurnAt = r.record.UpdatedAt
	}
	r.record.Stage, r.record.Turn, r.record.Preview = stage, turn, preview
	return store.Write(r.Store, r.Store.Path(store.Starts, r.record.ID), &r.record)
}

// prepare goes on until the worktree is ready, or the user has said what is to happen instead.
func (r *row) prepare(ctx context.Context, o order, environment []string) error {
	if o.Worktree == nil {
		return nil
	}
	// The set-up, and git's filters, inherit it.
	os.Clearenv()
	for _, entry := range environment {
		name, value, _ := strings.Cut(entry, "=")
		_ = os.Setenv(name, value) // One with no name cannot matter.
	}
	for skip := false; o.Worktree.Unprepared(); {
		err := r.attempt(ctx, *o.Worktree, skip)
		if err == nil {
			return nil
		}
		headline := err.Error()
		failure, isScripts := errors.AsType[*worktree.ScriptFailure](err)
		if isScripts {
			headline = failure.Headline()
		}
		_ = r.show(session.Preparing, session.Failed, text.Excerpt(err.Error())) // The pane says it too.
		_ = hookrecv.Announce(r.record.ID)
		switch choice := ask(ctx, text.Lines(headline)); choice {
		case "", "s":
			skip = choice == "s"
		default:
			return fmt.Errorf("%s was not started: %s", r.record.Provider, text.Lines(headline))
		}
	}
	return nil
}

func (r *row) attempt(ctx context.Context, w worktree.Worktree, skipSetup bool) error {
	fmt.Fprintln(os.Stderr, "Preparing", text.Line(w.Path))
	shown := text.FollowLastLine(showEvery, func(line string, _ bool) {
		_ = r.show(session.Preparing, session.Queued, line) // The next line says more.
	})
	defer shown.Close()
	return w.Prepare(ctx, worktree.Preparation{Output: io.MultiWriter(shown, os.Stderr), SkipSetup: skipSetup})
}

// ask returns the user's choice after a failure, which is "q" if there is no user to ask.
func ask(ctx context.Context, headline string) string {
	if ctx.Err() != nil || !term.IsTerminal(os.Stdin.Fd()) {
		return "q"
	}
	fmt.Fprintf(os.Stderr, "\n%s.\nenter tries again, s starts the agent without the set-up, q gives up: ", headline)
	answers := make(chan string, 1)
	go func() {
		line, err := bufio.NewReader(os.Stdin).ReadString('\n')
		if err != nil {
			line = "q"
		}
		answers <- strings.TrimSpace(line)
	}()
	select {
	case answer := <-answers:
		return answer
	case <-ctx.Done():
		return "q"
	}
}

// become makes this process the agent.
func (r *row) become(o order, environment []string) error {
	args, turn := o.Args, session.Idle
	if o.Prompt != "" {
		args, turn = slices.Concat(args, r.Providers.Get(r.record.Provider).Terminal.PromptArgs(o.Prompt)), session.Queued
	}
	if err := errors.Join(r.show(session.Starting, turn, ""), os.Chdir(r.record.Dir)); err != nil {
		return err
	}
	signal.Reset()
	err := syscall.Exec(o.Program, append([]string{string(r.record.Provider)}, args...), environment)
	err = fmt.Errorf("run %s: %w", o.Program, err)
	return errors.Join(err, r.show(session.Starting, session.Failed, text.Line(err.Error())))
}
