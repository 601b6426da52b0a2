package provider

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"muster/internal/session"
	"muster/internal/store"
)

// Child is a provider that can run a delegated task with no terminal.
type Child interface {
	// ChildCommand says how to run a task, whose prompt will be on stdin.
	// It returns an error if the task's access cannot be enforced.
	ChildCommand(ctx context.Context, l ChildTask) (Command, error)
	// ReadOutput takes in one line of what the child prints. A line that makes no sense changes nothing.
	ReadOutput(p *Output, line []byte)
}

// ChildTask is a task that is about to start.
type ChildTask struct {
	Provider session.Provider
	Dir      string
	// Access is one of board.AccessLevels.
	Access session.Access
	// Bounds are set with edit access.
	Bounds Bounds
	// Model is empty for the one that the user's settings choose.
	Model string
	// Effort is one of Spec.Efforts, or empty likewise.
	Effort string
	Title  string
	// Resume is the thread that the task follows up, or empty for a new one. A resumed thread keeps none of its limits.
	Resume string
	// Muster is this binary, for the child to delegate in turn, and Providers are those that it knows.
	Muster    string
	Providers Set
	// Store has room, in store.ChildFiles, for the files that a command names.
	Store store.Store
	// Ask runs the agent's program where the child will run, with no prompt, and returns what it prints.
	Ask func(ctx context.Context, args ...string) ([]byte, error)
}

// Unenforceable returns the refusal of a task whose level of access cannot be held.
func (l ChildTask) Unenforceable(reason error) error {
	return fmt.Errorf("%s was not started, because %q access cannot be enforced: %w", l.Provider, l.Access, reason)
}

// Command is how to run an agent's program as a child.
type Command struct {
	Args []string
	// Env holds NAME=VALUE entries to add to the environment.
	Env []string
	// Prompt, if set, rewrites a task that the agent would take for something other than a prompt.
	Prompt func(task string) string
	// Supplement, if set, adds what the child's output leaves out. It is called as the output grows, and at its end.
	Supplement func(p *Output)
}

// PlainPrompt is a Command's Prompt for an agent that would run a leading slash as a command of its own, which no access limits.
func PlainPrompt(task string) string { return AsText(task, "/", "Task: ") }

// LacksShell is Spec.Lacks for an agent that has no sandbox to run commands in.
func LacksShell(access session.Access) []string {
	if access != session.Edit {
		return nil
	}
	return []string{noShell}
}

const noShell = "has no shell here with edit access: it cannot build or run tests"

// EditHasShell reports whether a provider's child can run commands with edit access.
func (s Set) EditHasShell(name session.Provider) bool {
	p := s.Get(name)
	return p.Child != nil && (p.Lacks == nil || !slices.Contains(p.Lacks(session.Edit), noShell))
}

// HiddenCommand is a subcommand of one argument, which the help leaves out.
type HiddenCommand struct {
	Name string
	Run  func(arg string, stdin io.Reader) error
}

// Children lists the providers that can take a task.
func (s Set) Children() []session.Provider {
	return s.With(func(p *Spec) bool { return p.Child != nil }).Names()
}

// Quote returns a string of JSON, for settings that are given on a command line.
func Quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}
