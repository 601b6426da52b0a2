package cli

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"muster/internal/board"
	"muster/internal/feed"
	"muster/internal/text"
	"muster/internal/worktree"
)

// addCompletions lets the shell complete, on every command that has them, providers, refs and ids.
func (a *app) addCompletions(cmd *cobra.Command) {
	tasks := a.completeRows(func(s board.Subject) string {
		if s.Agent == nil {
			return ""
		}
		return s.Agent.Task
	})
	groups := a.completeRows(func(s board.Subject) string {
		if s.Agent != nil || s.Group == nil || s.Group.Source != board.SourceDelegated {
			return ""
		}
		return s.Group.RunID
	})
	byFlag := map[string]cobra.CompletionFunc{"provider": a.completeProviders, "base": a.completeNames, "in": tasks, "continue": tasks}
	for name, complete := range byFlag {
		_ = cmd.RegisterFlagCompletionFunc(name, complete) // Most commands have no such flag.
	}
	if takesID := strings.Contains(cmd.Use, " ID"); takesID && cmd.ValidArgsFunction == nil {
		cmd.ValidArgsFunction = a.completeRows(board.Subject.FullID)
		if ofKind, found := map[string]cobra.CompletionFunc{"task": tasks, "workflow": groups}[cmd.Parent().Name()]; found {
			cmd.ValidArgsFunction = ofKind
		}
	}
	for _, child := range cmd.Commands() {
		a.addCompletions(child)
	}
}

// completeProviders goes on after a comma.
func (a *app) completeProviders(_ *cobra.Command, _ []string, typed string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	earlier := typed[:strings.LastIndexByte(typed, ',')+1]
	for _, name := range a.providers.Names() {
		names = append(names, earlier+string(name))
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func (a *app) completeNames(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	here, _ := os.Getwd()
	project, err := worktree.FindProject(here)
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return project.Branches(), cobra.ShellCompDirectiveNoFileComp
}

// completeRows offers the ids that idOf finds on the board.
func (a *app) completeRows(idOf func(board.Subject) string) cobra.CompletionFunc {
	return func(*cobra.Command, []string, string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
		for s := range feed.New(a.store, a.providers).Once().Subjects() {
			if id := idOf(s); id != "" {
				ids = append(ids, cobra.CompletionWithDesc(text.Line(id), text.Gist(s.Summary().Title)))
			}
		}
		return ids, cobra.ShellCompDirectiveNoFileComp
	}
}

func (a *app) completePast(*cobra.Command, []string, string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
	for _, s := range a.pastSessions(nil) {
		ids = append(ids, cobra.CompletionWithDesc(text.Line(s.ID), text.Gist(s.Title)))
	}
	return ids, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}
