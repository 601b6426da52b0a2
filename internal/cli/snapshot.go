package cli

import (
	"fmt"
	"os"
	"time"

	"github.com/charmbracelet/colorprofile"
	"github.com/spf13/cobra"

	"muster/view"
)

// maxSize is beyond any terminal, in either direction.
const maxSize = 10_000

func (a *app) snapshotCommand() *cobra.Command {
	var screen view.Screen
	cmd := a.remoteFlag(&cobra.Command{
		Use:     "snapshot",
		Short:   "Print one frame of the dashboard",
		Example: "  muster snapshot --width 40",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if screen.Width < 1 || screen.Width > maxSize || screen.Height < 0 || screen.Height > maxSize {
				return fmt.Errorf("--width and --height must be between 1 and %d", maxSize)
			}
			f, err := a.feed(true)
			if err != nil {
				return err
			}
			screen.Snapshot = f.Once()
			screen.Now = time.Now()
			screen.Rows = view.Rows(screen.Snapshot, view.Layout{Width: screen.Width})
			out := colorprofile.NewWriter(cmd.OutOrStdout(), os.Environ())
			_, err = fmt.Fprintln(out, a.theme().Frame(screen))
			return err
		},
	})
	cmd.Flags().IntVar(&screen.Width, "width", 80, "width in columns")
	cmd.Flags().IntVar(&screen.Height, "height", 0, "height in lines (default: every row)")
	return cmd
}
