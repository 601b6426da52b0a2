package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"muster/internal/setup"
)

func (a *app) installCommand() *cobra.Command {
	return a.setupCommand(true, &cobra.Command{
		Use:     "install [" + strings.Join(setup.Targets(), "|") + "]...",
		Short:   "Add muster's hooks to the agents' settings",
		Example: "  muster install claude",
	})
}

func (a *app) uninstallCommand() *cobra.Command {
	return a.setupCommand(false, &cobra.Command{
		Use:     "uninstall [" + strings.Join(setup.Targets(), "|") + "]...",
		Short:   "Take out what install added",
		Example: "  muster uninstall claude",
	})
}

func (a *app) setupCommand(install bool, cmd *cobra.Command) *cobra.Command {
	cmd.ValidArgs, cmd.Args = setup.Targets(), cobra.OnlyValidArgs
	cmd.RunE = func(cmd *cobra.Command, targets []string) error {
		binary, err := setup.Binary()
		if err != nil {
			return err
		}
		s := setup.Setup{Binary: binary, Store: a.store}
		if len(targets) == 0 {
			targets = setup.Targets()
		}
		cmd.SetOut(cmd.OutOrStdout())
		for _, target := range targets {
			err = errors.Join(err, apply(cmd, s, target, install))
		}
		return err
	}
	return cmd
}

func apply(cmd *cobra.Command, s setup.Setup, target string, install bool) error {
	plan, err := s.Plan(target, install)
	if err != nil {
		return err
	}
	if len(plan.Edits) == 0 {
		cmd.Printf("%s: nothing to change\n", target)
	}
	for _, edit := range plan.Edits {
		if err := edit.Apply(); err != nil {
			return err
		}
		cmd.Printf("%s: %s %s\n", target, edit.Verb(), edit.Path)
	}
	for _, note := range plan.Notes {
		cmd.Printf("%s: %s\n", target, note)
	}
	return nil
}
