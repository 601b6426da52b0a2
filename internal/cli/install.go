package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"

	"muster/internal/board"
	"muster/internal/delegate"
	"muster/internal/proc"
	"muster/internal/setup"
)

func (a *app) installCommand() *cobra.Command {
	return a.setupCommand(installer{install: true}, &cobra.Command{
		Use:   "install",
		Short: "Connect the agents to muster",
		Long: `Add muster's hooks to the agents' settings, and print each file that changes.
With no name, it does so for each agent on PATH. "mcp" lets those agents
delegate tasks through muster, and "tmux" binds keys for sidebar, popup and next.`,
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
	access         board.Access
}

func (a *app) setupCommand(in installer, cmd *cobra.Command) *cobra.Command {
	cmd.Use += " [" + strings.Join(setup.Targets(), "|") + "]..."
	cmd.ValidArgs, cmd.Args = setup.Targets(), cobra.OnlyValidArgs
	cmd.Flags().BoolVar(&in.print, "print", false, "show the change and do not make it")
	if in.install {
		cmd.Flags().StringVar((*string)(&in.access), "access", "", "with mcp, let any agent give a child up to this access: read, edit or full")
	}
	cmd.RunE = func(cmd *cobra.Command, targets []string) (err error) {
		in.Setup = a.setup()
		if len(targets) == 0 && in.install {
			for _, p := range setup.Found() {
				targets = append(targets, string(p))
			}
			if len(targets) == 0 {
				return errors.New("none of claude, codex and opencode is on PATH; name the one to install for")
			}
		} else if len(targets) == 0 {
			targets = setup.Targets()
		}
		if err := in.allow(cmd, targets); err != nil {
			return err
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
			if plan.Ordered {
				break
			}
		} else {
			cmd.Printf("%s: %s %s\n", target, edit.Verb(), edit.Path)
		}
	}
	var more []string
	if err == nil && plan.Then != nil && !in.print {
		more, err = plan.Then()
	}
	if err != nil {
		return err
	}
	for _, note := range append(plan.Notes, more...) {
		cmd.Printf("%s: %s\n", target, note)
	}
	if target != setup.MCP {
		return nil
	}
	granted := board.Read
	if in.install {
		granted = cmp.Or(in.access, in.Store.Granted())
		cmd.Printf("%s: %s\n", target, setup.DescribeAccess(granted))
	}
	if in.print {
		return nil
	}
	return in.Store.Grant(granted)
}

// allow lets only a person at a terminal raise the ceiling on access.
func (in installer) allow(cmd *cobra.Command, targets []string) error {
	_, agent, _ := delegate.AgentAbove()
	switch {
	case in.access == "":
		return nil
	case !slices.Contains(targets, setup.MCP):
		return errors.New("--access goes with mcp")
	case !slices.Contains(board.AccessLevels(), in.access):
		return fmt.Errorf("--access must be one of %v", board.AccessLevels())
	case in.print || !in.access.Exceeds(in.Store.Granted()):
		return nil
	case agent != "" || proc.Task(os.Getppid()) != "" || !term.IsTerminal(os.Stdin.Fd()):
		return errors.New("only a person can raise access: run this yourself, at a terminal with no agent above it")
	}
	cmd.Printf("Let any agent start children with %s access, even when it has less itself? [y/N] ", in.access)
	if answer := strings.ToLower(strings.TrimSpace(readLine(cmd))); answer != "y" && answer != "yes" {
		return errors.New("nothing was changed")
	}
	return nil
}
