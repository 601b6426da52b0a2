package cli

import (
	"context"
	"errors"
	"os"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"muster/internal/board"
	"muster/internal/delegate"
	"muster/internal/demo"
	"muster/internal/store"
	"muster/internal/tmux"
	"muster/model"
)

// frameRate is low because the renderer ticks for half a second after each
// frame. It draws a change at once unless it has only just drawn another.
const frameRate = 30

// effects is what the dashboard's keys do.
type effects struct {
	store.Store
	service delegate.Service
}

func (effects) Focus(s *board.Session) error {
	return tmux.Focus(board.Pane{Server: s.Server, ID: s.Pane}, tmux.Here(""))
}

func (e effects) Stop(tasks []string) error { return e.service.Cancel(context.Background(), tasks...) }

func (effects) Open(a *board.Agent) error {
	muster, err := os.Executable()
	if err != nil {
		return err
	}
	return tmux.OpenWindow(tmux.Here(""), string(a.Provider)+" task", muster, "task", "open", a.Task)
}

// dashboard runs until the user quits or ctx ends, and leaves the terminal as it found it.
func (a *app) dashboard(ctx context.Context) error {
	if !term.IsTerminal(os.Stdout.Fd()) {
		return errors.New("the dashboard needs a terminal; `muster snapshot` and `muster status` do not")
	}
	ctx, quit := context.WithCancel(ctx)
	defer quit()
	program := tea.NewProgram(model.New(effects{a.store, a.service()}, a.theme(), time.Now), tea.WithFPS(frameRate), tea.WithoutSignalHandler())
	var group errgroup.Group
	group.Go(func() error {
		defer program.Quit()
		return a.screenFeed().Run(ctx, func(s board.Snapshot) { program.Send(s) })
	})
	_, err := program.Run()
	quit()
	return errors.Join(err, group.Wait())
}

func (a *app) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "demo",
		Short:   "Open the dashboard on a built-in story",
		Long:    "Open the dashboard on a built-in story, played in a temporary directory. It needs no agent and no tmux.",
		Example: "  muster demo",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return demo.Play(cmd.Context(), func(s store.Store) error {
				a.store, a.demo = s, true
				return a.dashboard(cmd.Context())
			})
		},
	}
}
