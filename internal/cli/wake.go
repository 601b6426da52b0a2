package cli

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/wake"
)

// maxWakePayload is many times what any hook or plugin sends.
const maxWakePayload = 1 << 20

// wakeCommands are the hidden ones through which an agent's hooks or plugin wake it.
func (a *app) wakeCommands() []*cobra.Command {
	return []*cobra.Command{a.wakeCommand(provider.BellCommand, wake.Waker.Bell), a.wakeCommand(provider.WakeCommand, wake.Waker.Fetch)}
}

// wakeCommand prints the answer to a payload. Like a hook, it keeps its faults for the log.
func (a *app) wakeCommand(name string, answer func(wake.Waker, session.Provider, []byte) ([]byte, error)) *cobra.Command {
	run := func(cmd *cobra.Command, agent string) error {
		var payload json.RawMessage
		if err := json.NewDecoder(io.LimitReader(cmd.InOrStdin(), maxWakePayload)).Decode(&payload); err != nil {
			return err
		}
		text, err := answer(wake.Waker{Store: a.store, Providers: a.providers}, session.Provider(agent), payload)
		if err != nil {
			return err
		}
		_, err = cmd.OutOrStdout().Write(text)
		return err
	}
	return internal(name, func(cmd *cobra.Command, agent string) error {
		if err := run(cmd, agent); err != nil {
			a.store.LogFault(fmt.Errorf("%s %s: %w", name, agent, err))
		}
		return nil
	})
}
