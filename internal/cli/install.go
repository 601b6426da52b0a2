package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"muster/internal/setup"
)

func (a *app) setup() (setup.Setup, error) {
	binary, err := setup.Binary()
	return setup.Setup{Binary: binary, Store: a.store}, err
}

func (a *app) installCommand() *cobra.Command {
	return a.setupCommand(installer{install: true}, &cobra.Command{
		Use:   "install",
		Short: "Connect the agents to muster",
		Long: `Add muster's hooks to the agents' settings, and print each file that changes.
With no name, it does so for each agent on PATH.`,
		Example: `  muster install
  muster install codex --print`,
	})
}

func (a *app) uninstallCommand() *cobra.Command {
	return a.setupCommand(installer{}, &cobra.Command{
		Use:   "uninstall",
		Short: "Take out what install added",
		Long:  "Take out what install added, and leave your own settings as they were. With no name, it takes out everything.",
		Example: `  muster uninstall
  muster uninstall claude`,
	})
}

type installer struct {
	setup.Setup
	install, print bool
}

func (a *app) setupCommand(in installer, cmd *cobra.Command) *cobra.Command {
	cmd.Use += " [" + strings.Join(setup.Targets(), "|") + "]..."
	cmd.ValidArgs, cmd.Args = setup.Targets(), cobra.OnlyValidArgs
	cmd.Flags().BoolVar(&in.print, "print", false, "show the change and do not make it")
	cmd.RunE = func(cmd *cobra.Command, targets []string) (err error) {
		if in.Setup, err = a.setup(); err != nil {
			return err
		}
		if len(targets) == 0 && in.install {
			if targets = setup.Found(); len(targets) == 0 {
				return errors.New("none of claude, codex and opencode is on PATH; name the one to install for")
			}
		} else if len(targets) == 0 {
			targets = setup.Targets()
		}
		for _, target := range targets {
			err = errors.Join(err, in.apply(cmd, target))
		}
		return err
	}
	return cmd
}

func (in installer) apply(cmd *cobra.Command, target string) error {
	plan, err := in.Plan(target, in.install)
	if err != nil {
		return err
	}
	if len(plan.Edits) == 0 {
		cmd.Printf("%s: nothing to change\n", target)
	}
	for _, edit := range plan.Edits {
		if in.print {
			cmd.Print(edit.Diff())
		} else if failure := edit.Apply(); failure != nil {
			err = errors.Join(err, failure)
		} else {
			cmd.Printf("%s: %s %s\n", target, edit.Verb(), edit.Path)
		}
	}
	if err != nil {
		return err
	}
	for _, note := range plan.Notes {
		cmd.Printf("%s: %s\n", target, note)
	}
	return nil
}
