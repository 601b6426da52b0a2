package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"muster/internal/board"
	"muster/internal/demo"
	"muster/internal/feed"
	"muster/internal/landing"
	"muster/model"
)

func (a *app) demoCommand() *cobra.Command {
	var story []string
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Open the dashboard on a built-in story",
		Long: "Open the dashboard on a built-in story, played in a temporary directory. It needs no agent and no tmux, " +
			"and leaves yours alone.\n\nPress n to start a piece of work, a when it needs you, v for its diff, and L to land it.",
		Example: "  muster demo",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// Without these the dashboard knows of no tmux, so it changes nothing there.
			if err := errors.Join(os.Unsetenv("TMUX"), os.Unsetenv("TMUX_PANE")); err != nil {
				return err
			}
			return demo.Play(cmd.Context(), story, func(world demo.World) error {
				a.store = world.Store
				f := feed.New(world.Store, a.providers).HooksOnly().WithFigures()
				m := model.New(demoEffects{effects{a}, world}, a.theme(), time.Now)
				m.Desk, m.Launcher, m.Lander = world, demoLauncher{world}, demoLander{world, world.Lander(a.lander())}
				return a.dashboard(cmd.Context(), m, f)
			})
		},
	}
	cmd.Flags().StringSliceVar(&story, "scenes", demo.Story(), "the scenes to play, for screenshots")
	cmd.Flags().Lookup("scenes").Hidden = true
	return cmd
}

// demoEffects is effects without all that would reach beyond the demo's directory.
type demoEffects struct {
	effects
	world demo.World
}

func (demoEffects) Focus(*board.Session) error  { return errors.New("the demo's agents have no panes") }
func (demoEffects) Open(*board.Agent) error     { return errors.New("the demo's agents have no threads") }
func (e demoEffects) Stop(tasks []string) error { return e.world.Stop(tasks) }

// demoLauncher implements model.Launcher.
type demoLauncher struct{ demo.World }

func (demoLauncher) Resume([]string, bool) (string, error) {
	return "", errors.New("the demo's agents have no threads")
}

func (demoLauncher) History() board.Snapshot {
	return board.Snapshot{Version: board.Version, Past: true}
}

// demoLander implements model.Lander in this process, which alone knows the demo's state directory.
type demoLander struct {
	world  demo.World
	lander landing.Lander
}

func (d demoLander) Check(path string) error {
	go func() { _ = d.lander.Check(context.Background(), path, io.Discard) }() // The card says how it went.
	return nil
}

func (d demoLander) Plan(order board.Landing) (board.Plan, error) {
	return d.lander.Plan(context.Background(), order)
}

func (d demoLander) Tidy(order board.Landing) (string, error) {
	return d.finish(d.lander.Remove(context.Background(), order.Path, func(board.Plan) {}))
}

func (d demoLander) finish(report landing.Report, err error) (string, error) {
	return strings.Join(report.Sentences(), " "), errors.Join(err, d.world.Close(report))
}

func (d demoLander) Land(order board.Landing) model.Editing {
	return &demoLanding{demoLander: d, order: order}
}

type demoLanding struct {
	ownTerminal
	demoLander
	order board.Landing
	news  string
}

func (d *demoLanding) Run() (err error) {
	d.lander.Edits = false
	if d.lander.User.Terminal, err = os.OpenFile(os.DevNull, os.O_WRONLY, 0); err != nil {
		return err
	}
	defer d.lander.User.Terminal.Close()
	d.news, err = d.finish(d.lander.Land(context.Background(), d.order, func(board.Plan) {}))
	return err
}

func (d *demoLanding) Text() string { return d.news }
