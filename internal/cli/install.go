package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"

	"muster/internal/disk"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/setup"
)

// setupRun is one run of install or uninstall, with its flags.
type setupRun struct {
	*app
	cmd       *cobra.Command
	printOnly bool
	all       bool
	access    session.Access
}

func (a *app) installCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "install",
		Short: "Connect the agents to muster",
		Long: `Add muster's hooks to the agents' settings, and print each file that changes.
With no name, it does so for each agent on PATH. "mcp" lets those agents
delegate tasks through muster, and "tmux" binds keys for sidebar, popup and next.
"statusline" wraps Claude's status line, so that muster learns of cost and rate limits.
Typed at a terminal with no name, it offers those three too.`,
		Example: `  muster install
  muster install --all
  muster install codex --print`,
	}
	run := a.newSetupRun(cmd)
	const accessHelp = "with mcp, let any agent give a child up to this access: read, edit or full"
	cmd.Flags().StringVar((*string)(&run.access), "access", "", accessHelp)
	cmd.Flags().BoolVar(&run.all, "all", false, "also install tmux, mcp and statusline, where they apply")
	cmd.RunE = func(_ *cobra.Command, targets []string) error { return run.install(targets) }
	return cmd
}

func (a *app) uninstallCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "uninstall",
		Short: "Take out what install added",
		Long:  "Take out what install added, and leave your own settings as they were. With no name, it takes out everything.",
		Example: `  muster uninstall
  muster uninstall claude`,
	}
	run := a.newSetupRun(cmd)
	cmd.RunE = func(_ *cobra.Command, targets []string) error { return run.uninstall(targets) }
	return cmd
}

// newSetupRun gives a command the arguments and the flag that install and uninstall share.
func (a *app) newSetupRun(cmd *cobra.Command) *setupRun {
	run := &setupRun{app: a, cmd: cmd}
	cmd.ValidArgs = a.setup().Targets()
	cmd.Args = cobra.OnlyValidArgs
	cmd.Use += " [" + strings.Join(cmd.ValidArgs, "|") + "]..."
	cmd.Flags().BoolVar(&run.printOnly, "print", false, "show the change and do not make it")
	return run
}

func (r *setupRun) install(targets []string) error {
	offers := len(targets) == 0 && !r.printOnly && r.isTyped()
	if len(targets) == 0 {
		found, err := r.setup().DefaultTargets()
		if err != nil {
			return fmt.Errorf("%w; name the one to install for", err)
		}
		targets = found
	}
	if r.all || offers {
		targets = append(targets, r.chooseExtras(targets)...)
	}
	if err := cmp.Or(r.cmd.Context().Err(), r.confirmAccess(targets)); err != nil {
		return err
	}
	var failures []error
	for _, target := range targets {
		err := r.change(target, r.setup().PlanInstall)
		if err == nil && target == setup.MCP {
			granted := cmp.Or(r.access, r.store.Granted())
			r.report(target, setup.DescribeAccess(granted))
			err = r.grant(granted)
		}
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

// isTyped reports whether a person has typed the command. A script may have a terminal too, but starts no job of its own for it.
func (r *setupRun) isTyped() bool {
	atTerminal := term.IsTerminal(os.Stdin.Fd()) && term.IsTerminal(os.Stdout.Fd())
	return atTerminal && syscall.Getpgrp() == os.Getpid() && !r.providers.UnderAgent(os.Getppid(), r.store)
}

// chooseExtras takes them all, or asks about each that is not installed yet.
func (r *setupRun) chooseExtras(named []string) (chosen []string) {
	for _, extra := range r.setup().Extras() {
		if slices.Contains(named, extra.Target) || r.cmd.Context().Err() != nil {
			continue
		}
		if r.all || !extra.Installed && r.agrees(extra.Question) {
			chosen = append(chosen, extra.Target)
		}
	}
	return chosen
}

// agrees takes enter for a yes, and the end of the input for a no.
func (r *setupRun) agrees(question string) bool {
	r.cmd.Print(question, " [Y/n] ")
	line := readLine(r.cmd)
	return strings.HasSuffix(line, "\n") && slices.Contains([]string{"", "y", "yes"}, strings.ToLower(strings.TrimSpace(line)))
}

func (r *setupRun) uninstall(targets []string) error {
	everything := len(targets) == 0
	if everything {
		targets = r.setup().Targets()
	}
	var failures []error
	for _, target := range targets {
		err := r.change(target, r.setup().PlanUninstall)
		if err == nil && target == setup.MCP {
			err = r.grant(session.Read)
		}
		failures = append(failures, err)
	}
	if everything && disk.Stat(r.store.Root).Exists() {
		r.report("state", r.store.Root+" stays, with any tasks' results and worktrees; delete it when you no longer need them")
	}
	return errors.Join(failures...)
}

// change plans the change to a target, makes or prints it, and then gives the plan's notes.
func (r *setupRun) change(target string, makePlan func(target string) (*provider.InstallPlan, error)) error {
	plan, err := makePlan(target)
	if err != nil {
		return err
	}
	if len(plan.Edits) == 0 {
		r.report(target, "nothing to change")
	}
	if r.printOnly {
		for _, edit := range plan.Edits {
			r.cmd.Print(edit.Diff())
		}
	} else if err := r.apply(target, plan); err != nil {
		return err
	}
	for _, note := range plan.Notes {
		r.report(target, note)
	}
	return nil
}

// apply makes as many of a plan's edits as it can. If that is all, it does what remains, which may add notes.
func (r *setupRun) apply(target string, plan *provider.InstallPlan) error {
	var failures []error
	for _, edit := range plan.Edits {
		err := edit.Apply()
		if err == nil {
			r.report(target, edit.Verb()+" "+edit.Path)
			continue
		}
		if plan.Ordered {
			return err
		}
		failures = append(failures, err)
	}
	if len(failures) > 0 || plan.Then == nil {
		return errors.Join(failures...)
	}
	notes, err := plan.Then()
	plan.Notes = append(plan.Notes, notes...)
	return err
}

func (r *setupRun) report(target, text string) { r.cmd.Printf("%s: %s\n", target, text) }

func (r *setupRun) grant(access session.Access) error {
	if r.printOnly {
		return nil
	}
	return r.store.Grant(access)
}

// confirmAccess lets only a person at a terminal raise the ceiling on access.
func (r *setupRun) confirmAccess(targets []string) error {
	switch {
	case r.access == "":
		return nil
	case !slices.Contains(targets, setup.MCP):
		return errors.New("--access goes with mcp")
	case !slices.Contains(session.AccessLevels(), r.access):
		return fmt.Errorf("--access must be one of %v", session.AccessLevels())
	case r.printOnly || !r.access.Exceeds(r.store.Granted()):
		return nil
	case r.providers.UnderAgent(os.Getppid(), r.store) || !term.IsTerminal(os.Stdin.Fd()):
		return errors.New("only a person can raise access: run this yourself, at a terminal with no agent above it")
	}
	r.cmd.Printf("Let any agent start children with %s access, even when it has less itself? [y/N] ", r.access)
	answer := strings.ToLower(strings.TrimSpace(readLine(r.cmd)))
	if answer != "y" && answer != "yes" {
		return errors.New("nothing was changed")
	}
	return nil
}
