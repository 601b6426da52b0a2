package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"muster/hookrecv"
	"muster/internal/answer"
	"muster/internal/delegate"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/text"
)

// reply is the flags and output that the delegation commands share.
type reply struct {
	json    bool
	thread  string
	timeout time.Duration
	// service, if set, is told what has been printed.
	service func() delegate.Service
}

// printed keeps an agent from being woken for what a command has told it.
func (r *reply) printed(report delegate.Report, err error) {
	if r.service != nil && err == nil {
		r.service().Printed(r.thread, report)
	}
}

func (r *reply) flags(cmd *cobra.Command) {
	cmd.PersistentFlags().BoolVar(&r.json, "json", false, "print JSON, as the MCP tool would")
	cmd.PersistentFlags().StringVar(&r.thread, "thread", "", "the parent thread, where no agent is above this command")
}

func (r *reply) task(cmd *cobra.Command, t delegate.TaskReport, err error) error {
	defer r.printed(t, err)
	switch {
	case err != nil:
		return err
	case r.json:
		return json.NewEncoder(cmd.OutOrStdout()).Encode(t)
	}
	cmd.Println(t.ID, t.Status, strings.TrimSpace(string(t.Provider)+" "+t.Model), "access="+t.Access)
	detail := func(label, content string) {
		if content != "" {
			cmd.Println(label+":", text.Lines(content))
		}
	}
	detail("worktree", t.Worktree)
	detail("branch", t.Branch)
	detail("denied", strings.Join(t.Denied, "; "))
	detail("error", t.Error)
	detail("replaces", t.Replaces)
	describeStanding(t.Standing, detail)
	printNotes(cmd, t.Notes)
	if t.Result != "" {
		cmd.Println("\n" + text.Lines(t.Result))
	}
	return nil
}

func (r *reply) group(cmd *cobra.Command, g delegate.GroupReport, err error) error {
	defer r.printed(g, err)
	switch {
	case err != nil:
		return err
	case r.json:
		return json.NewEncoder(cmd.OutOrStdout()).Encode(g)
	}
	cmd.Println(strings.TrimSpace(fmt.Sprint(g.Name, " ", g.Status, " ", text.Lines(g.Progress))))
	for _, a := range g.Agents {
		cmd.Printf("  %-9s %s  %s: %s (%s, attempt %d)\n", a.State, a.Task, a.PhaseTitle, a.Label, a.Provider, a.Attempt)
		detail := func(label, content string) {
			if content != "" {
				cmd.Println("    "+label+":", text.Line(content))
			}
		}
		detail("branch", a.Branch)
		if c := a.Changes; c != nil {
			detail("changes", fmt.Sprintf("+%d -%d", c.Insertions, c.Deletions))
		}
		detail("denied", strings.Join(a.Denied, "; "))
		detail("error", a.Error)
		describeStanding(a.Standing, detail)
		for _, note := range a.Notes {
			detail("note", note)
		}
		detail("result", a.Result)
		for _, other := range a.Alongside {
			detail("alongside", fmt.Sprintf("%s %s (%s) %s", other.State, other.Task, other.Provider, other.Branch))
		}
	}
	printCleaning(cmd, g.Cleaned)
	printNotes(cmd, g.Notes)
	return nil
}

func describeStanding(s delegate.Standing, detail func(label, content string)) {
	detail("activity", s.Activity)
	detail("question", s.Question)
	detail("next", s.Next)
	if s.Check != nil {
		detail("check", strings.TrimSpace(string(s.Check.State)+"\n"+s.Check.Tail))
	}
	if s.Applied {
		detail("applied", "yes")
	}
}

func (r *reply) groups(cmd *cobra.Command, groups []delegate.GroupEntry) error {
	if r.json {
		return json.NewEncoder(cmd.OutOrStdout()).Encode(delegate.StatusReply{Groups: groups})
	}
	if len(groups) == 0 {
		cmd.Println("This repository has no groups.")
	}
	for _, g := range groups {
		thread := "ended thread"
		if g.Live {
			thread = "live thread"
		}
		cmd.Printf("%-9s %s  %s (%s %s)\n", g.Status, g.ID, g.Name, thread, g.Thread)
	}
	return nil
}

func printNotes(cmd *cobra.Command, notes []string) {
	for _, note := range notes {
		cmd.Println("note:", text.Lines(note))
	}
}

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
