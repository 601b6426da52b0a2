package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/store"
)

// maxStatusLineInput is hundreds of times what an agent sends.
const maxStatusLineInput = 1 << 20

// statusLineCommand keeps the figures in a status line's input. They are no sign of activity, so they stay out of the session's record.
func (a *app) statusLineCommand() *cobra.Command {
	return internal(provider.StatusLineCommand, func(cmd *cobra.Command, arg string) error {
		name := session.Provider(arg)
		liner := a.providers.Get(name).StatusLiner
		if liner == nil {
			return fmt.Errorf("%q has no status line that muster can read", arg)
		}
		input, err := io.ReadAll(io.LimitReader(cmd.InOrStdin(), maxStatusLineInput))
		if err != nil {
			return err
		}
		thread, figures, err := liner.ReadStatusLine(input)
		if err != nil {
			err = fmt.Errorf("%s: read the status line's input: %w", name, err)
			a.store.LogFault(err)
			return err
		}
		return store.Update(a.store, a.store.FiguresPath(name, thread), func(kept *session.Figures) { *kept = figures })
	})
}
