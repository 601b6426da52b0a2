// Package provider says what the rest of muster needs from each kind of agent.
// All that is particular to one lies in its own package below this one, and
// package all lists them.
//
// Each agent has one Spec. What it lacks is nil there, so a caller asks Set.Get(name).Ability != nil.
package provider

import (
	"context"
	"slices"
	"strings"
	"time"

	"muster/internal/board"
	"muster/internal/homes"
	"muster/internal/join"
	"muster/internal/proc"
	"muster/internal/session"
	"muster/internal/store"
	"muster/internal/transcript"
)

// Spec is all that muster knows of one kind of agent. Name, Home and Events give it a row. The rest may be left out.
type Spec struct {
	// Name is also the agent's command.
	Name session.Provider
	// Home says where the agent keeps its configuration.
	Home homes.Home
	// Events turns one hook payload into events, whose times the caller fills in.
	// A payload that muster has no use for gives none, and no error.
	Events func(payload []byte, from session.Origin) ([]session.Event, error)
	// Fold takes the place of Record.Apply where events depend on those before them. It keeps
	// what it must remember in Record.Private, and calls Apply with what an event comes to.
	Fold func(r *session.Record, e session.Event)
	// ModelPrefix is how all its models' ids start. The dashboard leaves that off, in every provider's rows.
	ModelPrefix string

	// Its processes.

	// FindHost is for hooks that need not be the children of the agent's own process.
	FindHost func(pid int) (proc.Info, bool)
	// Recognizes knows those of its processes that do not go by its name.
	Recognizes func(process proc.Info) bool
	// Serves reports whether one of its processes is a server of many threads, and IsDaemon whether
	// that is the server which all of a user's terminals find by themselves.
	Serves, IsDaemon func(process proc.Info) bool

	// Farewell means that its hooks say so whenever it is quit.
	Farewell bool

	// In a window that muster opens.
	Terminal Terminal
	// ResumeDropsPrompt means that a resumed agent takes a prompt only from its relay.
	ResumeDropsPrompt bool
	// Limits are the flags that narrow what it may do. A record keeps those that its session had.
	Limits Flags

	// What its files and panes add to its hooks.

	// NewFollower returns a follower of one session, which may cache what it has read in s.
	NewFollower func(s store.Store) Follower
	// NewDiscovery is for sessions that can be found without hooks.
	NewDiscovery func(s store.Store, providers Set) Discovery
	// NewPaneFinder is for sessions whose own process does not tell all about their pane.
	NewPaneFinder func() PaneFinder
	// Dialogs is for those that it opens before its first hook, such as to ask for trust.
	Dialogs *Dialogs
	// Unprompted is for an agent that fires no hook before its first prompt. It returns the state and the title of the row
	// of one of its processes, given the title of its pane. The state is empty for a process that takes no prompts.
	Unprompted func(process proc.Info, paneTitle string) (state session.State, title string)
	// Runs is set if it runs workflows by itself.
	Runs Runs
	// Conclude has the last word before the join, once all else is known. It is given every provider's sessions, and changes none.
	Conclude func(sessions []join.Observed, now time.Time) []join.Observed

	// The detail of a row.

	// Transcript says where a conversation is written, and in what format.
	Transcript func(c Conversation) transcript.Source
	// Report is for an agent without such transcripts, for which the hook keeps a capped one.
	// It returns what a payload adds to those, by thread. The caller fills in the times.
	Report func(payload []byte) map[string][]transcript.Entry
	// Todos reads a task list that is kept outside the transcript.
	Todos func(r *session.Record) []board.Todo

	// Installing.

	Installer   Installer
	Registrar   Registrar
	StatusLiner StatusLiner

	// Answering its requests from a dashboard: through its server, or through a hook that waits.

	Answerer Answerer
	Holder   Holder
	// CheckAnswers is doctor's line on whether a dashboard could answer, where that depends on more than the install.
	CheckAnswers func(ctx context.Context) Finding

	// Taking a person's prompts: through its server, or through a plugin that runs RelayCommand.

	Prompter Prompter
	// Relays reports whether one of its processes takes them so. A headless one does not.
	Relays func(agent proc.Info) bool

	// As a child.

	Child Child
	// OutputFormat is that in which its output tells of its tool calls.
	OutputFormat func() transcript.Format
	// ResumeArgs reopen a thread in a terminal. It is also given the access of the thread's last task.
	ResumeArgs func(thread string, access session.Access) []string
	// Lacks names what a parent would expect of a child with some access, and not get. Each completes a sentence that starts with Name.
	Lacks func(access session.Access) []string
	// ModelForm shows a caller how its models are named, if not plainly.
	ModelForm string
	// Efforts are the levels of effort that a child can be given, as the agent names them.
	Efforts []string
	// ProjectSettings are the files and folders of a project that can run code or widen access, as NAME or FOLDER/NAME.
	// Each counts in any folder of the project.
	ProjectSettings []string
	// HiddenCommands are commands of muster's that only this agent runs.
	HiddenCommands []HiddenCommand

	// As a parent.

	Delegator Delegator
	// LongestWait is how long a tool may take to answer before the agent gives up on it.
	LongestWait time.Duration
	// ParentVariables describe its session in the environment of what it runs.
	ParentVariables []string
	// Listener wakes it from within, and Messenger from outside.
	Listener  Listener
	Messenger Messenger
	// Interrupted is for an agent whose events do not tell when the user stops a turn.
	Interrupted func(r *session.Record) bool
}

// Apply adds one of the provider's events to a record.
func (p *Spec) Apply(r *session.Record, e session.Event) {
	if p.Fold != nil {
		p.Fold(r, e)
		return
	}
	r.Apply(e)
	r.Private = nil
}

// Set is the providers that a muster knows.
type Set []*Spec

// Find returns the provider with a name.
func (s Set) Find(name session.Provider) (*Spec, bool) {
	if i := slices.IndexFunc(s, func(p *Spec) bool { return p.Name == name }); i >= 0 {
		return s[i], true
	}
	return &Spec{}, false
}

// Get is Find for a caller that wants one ability. A provider that is not known has none.
func (s Set) Get(name session.Provider) *Spec {
	p, _ := s.Find(name)
	return p
}

// With returns the providers that pass a test.
func (s Set) With(able func(*Spec) bool) Set {
	return slices.DeleteFunc(slices.Clone(s), func(p *Spec) bool { return !able(p) })
}

// Conclude gives each provider its last word on some sessions.
func (s Set) Conclude(sessions []join.Observed, now time.Time) []join.Observed {
	for _, p := range s {
		if p.Conclude != nil {
			sessions = p.Conclude(sessions, now)
		}
	}
	return sessions
}

// ModelPrefixes lists the prefixes of the providers that have one.
func (s Set) ModelPrefixes() (prefixes []string) {
	for _, p := range s {
		if p.ModelPrefix != "" {
			prefixes = append(prefixes, p.ModelPrefix)
		}
	}
	return prefixes
}

// Names lists the providers' names.
func (s Set) Names() []session.Provider {
	names := make([]session.Provider, len(s))
	for i, p := range s {
		names[i] = p.Name
	}
	return names
}

// List writes names as prose, such as "a, b or c".
func List(names []session.Provider, conjunction string) string {
	var text strings.Builder
	for i, name := range names {
		switch {
		case i == 0:
		case i == len(names)-1:
			text.WriteString(" " + conjunction + " ")
		default:
			text.WriteString(", ")
		}
		text.WriteString(string(name))
	}
	return text.String()
}
