package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"

	"muster/internal/delegate"
	"muster/internal/text"
	"muster/view"
)

func (a *app) taskApplyCommand(out *reply, example string) *cobra.Command {
	var options delegate.ApplyOptions
	cmd := &cobra.Command{
		Use:     "apply ID",
		Short:   "Bring a task's changes into this working tree, uncommitted",
		Example: "  muster task apply " + example,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			caller, err := a.service().OwnerCaller(out.thread, args[0])
			if err != nil {
				return err
			}
			report, err := a.service().Apply(caller, args[0], options)
			if err != nil {
				return err
			}
			if out.json {
				return json.NewEncoder(cmd.OutOrStdout()).Encode(report)
			}
			if len(report.Files) == 0 {
				cmd.Println("No file changed.")
			} else {
				cmd.Println("applied:", listed(report.Files, report.More))
			}
			printCleaning(cmd, report.Cleaned)
			printNotes(cmd, report.Notes)
			return nil
		},
	}
	cmd.Flags().BoolVar(&options.Clean, "clean", false, "then remove the task's worktree and branch")
	cmd.Flags().BoolVar(&options.Again, "again", false, "also bring what was applied before and has been undone")
	return cmd
}

func (a *app) taskDiffCommand(out *reply, example string) *cobra.Command {
	var options delegate.DiffOptions
	cmd := &cobra.Command{
		Use:     "diff [ID [PATH...]]",
		Short:   "Print what has changed in a task's worktree, as a patch",
		Long:    "Print what has changed in a task's worktree, as a patch. A child in that worktree needs no ID. PATHs are from its top.",
		Example: "  muster task diff " + example,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				caller, _ := a.service().CommandCaller(out.thread) // Whoever is not known is no child.
				id, err := caller.WorktreeTask()
				if err != nil {
					return err
				}
				args = []string{id}
			}
			options.Paths = args[1:]
			if !out.json {
				return a.printDiff(cmd, args[0], options)
			}
			report, err := a.service().DiffPage(args[0], options)
			if err != nil {
				return err
			}
			return json.NewEncoder(cmd.OutOrStdout()).Encode(report)
		},
	}
	cmd.Flags().IntVar(&options.Offset, "offset", 0, "with --json, the byte of the patch at which the page starts")
	return cmd
}

func (a *app) printDiff(cmd *cobra.Command, id string, options delegate.DiffOptions) error {
	if options.Offset != 0 {
		return errors.New("--offset needs --json; without that the whole patch is printed")
	}
	// A pipe gets the exact bytes, for `git apply`.
	out := cmd.OutOrStdout()
	atTerminal := term.IsTerminal(os.Stdout.Fd())
	if atTerminal {
		out = &view.PatchWriter{Out: out}
	}
	notes, err := a.service().Diff(id, out, atTerminal, options.Paths...)
	for _, note := range notes {
		cmd.PrintErrln("note:", text.Lines(note))
	}
	return err
}

func (a *app) taskCleanCommand(out *reply, example string) *cobra.Command {
	var discard bool
	cmd := &cobra.Command{
		Use:     "clean ID",
		Short:   "Remove an ended task's worktree, and its branch if that is applied",
		Example: "  muster task clean " + example,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			caller, err := a.service().OwnerCaller(out.thread, args[0])
			if err != nil {
				return err
			}
			report, err := a.service().CleanTask(caller, args[0], delegate.Tidying(discard))
			if err != nil {
				return err
			}
			if out.json {
				return json.NewEncoder(cmd.OutOrStdout()).Encode(report)
			}
			printCleaning(cmd, report)
			return nil
		},
	}
	cmd.Flags().BoolVar(&discard, "discard", false, "remove the branch even if it is not applied")
	return cmd
}

func printCleaning(cmd *cobra.Command, c *delegate.Cleaning) {
	if c == nil {
		return
	}
	if len(c.Removed)+len(c.Kept) == 0 {
		cmd.Println("Nothing to clean.")
	}
	for _, r := range c.Removed {
		if r.BranchOnly {
			cmd.Printf("removed: the branch %s (was %.12s)\n", r.Branch, r.DeletedAt)
			continue
		}
		cmd.Println("removed: the worktree of", r.Task)
		if len(r.Ignored) > 0 {
			cmd.Println("  with ignored files:", listed(r.Ignored, r.More))
			cmd.Println("  which stay for 7 days in", text.Line(r.Trash))
		}
		if r.DeletedAt != "" {
			cmd.Printf("  with its branch %s (was %.12s)\n", r.Branch, r.DeletedAt)
		}
	}
	for _, k := range c.Kept {
		if k.Worktree != "" {
			cmd.Printf("kept: %s, since %s\n", text.Line(k.Worktree), k.Reason)
		} else {
			cmd.Printf("kept: the branch %s, since %s\n", k.Branch, k.Reason)
		}
	}
}

func listed(first []string, more int) string {
	if more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(first, ", "), more)
	}
	return strings.Join(first, ", ")
}
