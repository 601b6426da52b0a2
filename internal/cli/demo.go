package cli

import (
	"errors"
	"os"
	"time"

	"github.com/spf13/cobra"

	"muster/internal/board"
	"muster/internal/demo"
	"muster/internal/feed"
	"muster/model"
)

func (a *app) demoCommand() *cobra.Command {
	var story []string
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Open the dashboard on a built-in story",
		Long: "Open the dashboard on a built-in story, played in a temporary directory. It needs no agent and no tmux, " +
			"and leaves yours alone.\n\nPress i on the agent that failed, a on the one that needs you, and v for a diff.",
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
				m.Desk = world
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
