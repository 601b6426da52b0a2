package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"

	"muster/internal/board"
	"muster/internal/feed"
	"muster/internal/git"
	"muster/internal/landing"
	"muster/internal/tmux"
	"muster/internal/worktree"
)

// exitCode is an error with which muster exits as another program did.
type exitCode struct {
	error
	code int
}

func (a *app) lander() landing.Lander {
	return landing.Lander{
		Store: a.store, Providers: a.providers, Asker: tmux.Here(a.client),
		Board: func() board.Snapshot { return feed.New(a.store, a.providers).Once() },
		User:  git.User{Terminal: os.Stderr},
		Edits: term.IsTerminal(os.Stdin.Fd()) && term.IsTerminal(os.Stderr.Fd()),
	}
}

func pathOrHere(args []string) string { return append(args, ".")[0] }

func completeFolder(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return nil, cobra.ShellCompDirectiveFilterDirs
}

func (a *app) checkCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "check [PATH]",
		Short: "Run the repository's check in a worktree",
		Long:  "Run git's setting muster.check at the top of a worktree, and exit as it does. Its card shows the result.",
		Example: `  git config muster.check 'npm test'
  muster check ../shop.worktrees/export`,
		Args: cobra.MaximumNArgs(1), ValidArgsFunction: completeFolder,
		RunE: func(cmd *cobra.Command, args []string) error {
			err := a.lander().Check(cmd.Context(), pathOrHere(args), cmd.OutOrStdout())
			if failure, failed := errors.AsType[*worktree.ScriptFailure](err); failed {
				return exitCode{errors.New(failure.Headline()), max(failure.ExitCode, 1)}
			}
			return err
		},
	}
}

// landingFlags are what land and remove share.
type landingFlags struct{ json, dryRun bool }

func (f *landingFlags) add(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.json, "json", false, "print one line of JSON")
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "only show what would happen")
	cmd.Args, cmd.ValidArgsFunction = cobra.MaximumNArgs(1), completeFolder
}

func (a *app) landCommand() *cobra.Command {
	var flags landingFlags
	var squash, propose bool
	order := board.Landing{Way: board.Merging}
	cmd := &cobra.Command{
		Use:   "land [PATH]",
		Short: "Merge a worktree into the default branch, and remove it",
		Long: `Commit what a worktree has not committed, merge it into the default branch, and remove it. This is your own git, with your
hooks, identity and signing. On a conflict, a failed check or a working agent it changes nothing. Only --pr pushes.`,
		Example: `  muster land ../shop.worktrees/export
  muster land --squash --message "Add a CSV export"
  muster land --pr`,
		RunE: func(cmd *cobra.Command, args []string) error {
			order.Path = pathOrHere(args)
			if squash {
				order.Way = board.Squashing
			} else if propose {
				order.Way = board.Proposing
			}
			return a.carryOut(cmd, flags, order)
		},
	}
	flags.add(cmd)
	cmd.Flags().BoolVar(&squash, "squash", false, "land it as one commit")
	cmd.Flags().BoolVar(&propose, "pr", false, "push it and open a pull request instead")
	cmd.Flags().StringVarP(&order.Message, "message", "m", "", "the commit's message, in place of your editor")
	cmd.Flags().BoolVar(&order.Keep, "keep", false, "keep the worktree and its branch")
	cmd.MarkFlagsMutuallyExclusive("squash", "pr")
	return cmd
}

func (a *app) removeCommand() *cobra.Command {
	var flags landingFlags
	cmd := &cobra.Command{
		Use:   "remove [PATH]",
		Short: "Remove a worktree, and the window that muster opened for it",
		Long: `Remove a worktree, and the window that muster opened for it. Work that has not landed is committed, and stays on its branch.
Files that git does not hold stay in the trash for 7 days.`,
		Example: "  muster remove ../shop.worktrees/export",
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.carryOut(cmd, flags, board.Landing{Way: board.Removing, Path: pathOrHere(args)})
		},
	}
	flags.add(cmd)
	return cmd
}

func (a *app) carryOut(cmd *cobra.Command, flags landingFlags, order board.Landing) error {
	l := a.lander()
	if flags.dryRun {
		plan, err := l.Plan(cmd.Context(), order)
		if err != nil {
			return err
		}
		if flags.json {
			return json.NewEncoder(cmd.OutOrStdout()).Encode(plan)
		}
		cmd.Print(planText(plan))
		return nil
	}
	report, err := carry(cmd.Context(), l, order, func(plan board.Plan) { cmd.PrintErr(planText(plan)) })
	if err != nil {
		return err
	}
	if flags.json {
		err = json.NewEncoder(cmd.OutOrStdout()).Encode(report)
	} else {
		for _, sentence := range report.Sentences() {
			cmd.Println(sentence)
		}
	}
	return errors.Join(err, report.Close())
}

func carry(ctx context.Context, l landing.Lander, order board.Landing, show func(board.Plan)) (landing.Report, error) {
	if order.Way == board.Removing {
		return l.Remove(ctx, order.Path, show)
	}
	return l.Land(ctx, order, show)
}

func planText(plan board.Plan) (all string) {
	for i, step := range plan.Steps {
		all += fmt.Sprintf("%d. %s\n", i+1, step)
	}
	for _, note := range plan.Notes {
		all += "note: " + note + "\n"
	}
	return all
}
