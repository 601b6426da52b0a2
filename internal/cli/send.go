package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/spf13/cobra"

	"muster/internal/board"
	"muster/internal/launch"
	"muster/internal/provider"
	"muster/internal/relay"
	"muster/internal/session"
	"muster/internal/talk"
)

func (a *app) talker() talk.Talker {
	return talk.Talker{Store: a.store, Providers: a.providers, Launcher: a.launcher(), Tasks: a.service()}
}

func (a *app) sendCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "send ID TEXT",
		Short: "Give an agent a prompt",
		Long: `Give a prompt to a session, a group's parent or an ended task. A session that has exited is resumed.
ID is any id in "muster status --json" or "muster history". A TEXT of "-" is read from stdin.
If the agent cannot take it, it is put in a tmux buffer, and the command fails.`,
		Example: `  muster send claude-4711-98213 "Yes, add the currency column"
  git diff | muster send claude-4711-98213 -`,
		Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			prompt, err := textOrStdin(args[1], cmd.InOrStdin(), launch.MaxPrompt)
			if err != nil {
				return err
			}
			subject, err := a.findRow(args[0])
			if err != nil {
				return err
			}
			d := a.talker().Send(subject, prompt)
			if asJSON {
				err = json.NewEncoder(cmd.OutOrStdout()).Encode(d)
			} else if d.Outcome != board.Refused {
				cmd.Println(deliveryLine(d))
			}
			return errors.Join(err, refusalOf(d))
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one line of JSON")
	return cmd
}

func deliveryLine(d board.Delivery) string {
	switch {
	case d.Task != "":
		return "sent, as " + d.Task
	case d.Resumed:
		return "sent, to the resumed session in " + d.Pane
	case d.Outcome == board.Queued:
		return "queued"
	}
	return "sent"
}

func refusalOf(d board.Delivery) error {
	switch {
	case d.Buffered:
		return fmt.Errorf("%s. The text is in a tmux buffer: go to the pane %s, and paste it with prefix ]", d.Reason, d.Pane)
	case d.Outcome == board.Refused:
		return errors.New(d.Reason)
	}
	return nil
}

// relayCommand is what a plugin runs. Like a hook, it keeps its faults for the log.
func (a *app) relayCommand() *cobra.Command {
	return internal(provider.RelayCommand, func(cmd *cobra.Command, agent string) error {
		runtime.GOMAXPROCS(1) // More threads only add wake-ups.
		// The agent's end breaks the pipe, and what was queued must still be kept. Ctrl-C in its pane is not for this process.
		signal.Ignore(syscall.SIGPIPE, os.Interrupt)
		name := session.Provider(agent)
		lost := func(order relay.Order, reason string) { talk.KeepLost(a.store, name, order, reason) }
		server := relay.Server{Store: a.store, Providers: a.providers, Lost: lost}
		if err := server.Serve(cmd.Context(), name, cmd.InOrStdin(), cmd.OutOrStdout()); err != nil {
			a.store.LogFault(fmt.Errorf("%s %s: %w", provider.RelayCommand, agent, err))
		}
		return nil
	})
}
