package cli

import (
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"muster/hookrecv"
	"muster/internal/answer"
	"muster/internal/provider"
	"muster/internal/session"
)

// askPatience is how long a busy agent may take to write its request.
const askPatience = 5 * time.Second

// askCommand is the hook that waits for a dashboard's answer. Like any hook, it keeps its faults for the log.
func (a *app) askCommand() *cobra.Command {
	run := func(cmd *cobra.Command, name session.Provider) error {
		payload, err := hookrecv.ReadPayload(os.Stdin, time.Now().Add(askPatience))
		if err != nil {
			return err
		}
		from, err := hookrecv.Recorder{Store: a.store, Providers: a.providers}.OriginOf(name, os.Getppid())
		if err != nil {
			return err
		}
		return answer.Hook{Store: a.store, Providers: a.providers}.Wait(cmd.Context(), from, payload, cmd.OutOrStdout())
	}
	return internal(provider.AskCommand, func(cmd *cobra.Command, name string) error {
		if err := run(cmd, session.Provider(name)); err != nil {
			a.store.LogFault(fmt.Errorf("%s %s: %w", provider.AskCommand, name, err))
		}
		return nil
	})
}
