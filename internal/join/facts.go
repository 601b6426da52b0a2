// Package join turns Facts, which are the sessions' records with all that was found out about them, into a board.Snapshot.
// It is pure: the rules for what state a row has, and whether it is shown, are all here.
package join

import (
	"slices"
	"time"

	"muster/internal/board"
	"muster/internal/proc"
	"muster/internal/session"
)

// Facts is what the sources know. The receiver begins it, and a Joiner turns it into a snapshot.
// Each stage between them returns new facts, and leaves those that it was given as they were.
type Facts struct {
	// Check asks each later source to look at all that it follows, since not every change raises an event.
	Check     bool
	Sessions  []Observed
	Dismissed map[string]board.Dismissal
	Visits    map[board.Pane]board.Visit
	Notices   []string
	// Move changes whenever tmux tells that Seats may be out of date.
	Move  string
	Seats map[board.Pane]board.Seat
	// Agents are those that run in tmux, with a session or without.
	Agents []Agent
	// Left are the linked worktrees in which agents have run.
	Left []Left
}

// Left is a worktree, and the last session that ran there.
type Left struct {
	board.Place
	Session string
}

// Agent is a process of a provider's.
type Agent struct {
	proc.Info
	Provider session.Provider
}

// Clone returns facts whose sessions can be amended without touching the original's.
func (f Facts) Clone() Facts {
	f.Sessions = slices.Clone(f.Sessions)
	return f
}

// Observed is a session's record with all that was found out about it.
type Observed struct {
	*session.Record
	Alive bool
	// Elsewhere names the session's machine if that is not this one. Alive is then only the record's word.
	Elsewhere string
	// Suspended means that its process is stopped, as by Ctrl-Z.
	Suspended bool
	// Vacated means that its process lives on without a conversation, so that nothing which it launched still runs there.
	Vacated bool
	// BetweenTurns means that it calls itself idle only for the moment before its next turn.
	BetweenTurns bool
	// StandIn means that it only holds the delegated work of a thread of which there is no record.
	StandIn bool
	// Hooked means that hooks wrote the record.
	Hooked bool
	// Ancestors are the processes above Record.Process, nearest first.
	Ancestors []proc.Process
	// Nested means that another session is among them.
	Nested bool
	// Teammate is set on a process that works for another session.
	Teammate Teammate

	// Readings counts how often the session's own files have been read. What they say changes only with it.
	Readings int
	// Status is nil where the agent keeps no file of its own about its state.
	Status *Status
	// Pause is the lead's own.
	Pause session.Pause
	// Name is what the provider calls the thread.
	Name string
	// Terminal means that a terminal program began the thread, and not an editor or a script.
	Terminal bool
	Figures  session.Figures
	// Activity is what each subagent's files say, by its id.
	Activity map[string]Activity
	Runs     []Run
	Delegated

	Place board.Place
	Pane  board.Pane
	// Behind means that Pane shows another conversation for now.
	Behind bool
	// GoneAt is when an exited session was found gone. It is set only if its Pane lives on.
	GoneAt time.Time
	// CutOff means that it exited without the user's wish, and Resumed that a later session has taken its conversation up.
	CutOff, Resumed bool
	// Window and LeftPane are where an exited session was. The pane is empty if it is known to have gone.
	Window   board.Window
	LeftPane board.Pane
	// Client is the terminal program that shows a shared server's thread, if it is known.
	Client proc.Process
}

// Status is an agent's own word on its session. It outranks the hooks.
type Status struct {
	// State is Working, Blocked, Waiting or Idle, or empty before the agent has said.
	State session.State
	At    time.Time
	Title string
	// Detached means that a background daemon hosts the session, outside any pane.
	Detached bool
	// Private is what else the provider needs of it.
	Private session.Private
}

// Detached reports whether a background daemon hosts the session, outside any pane.
func (o *Observed) Detached() bool { return o.Status != nil && o.Status.Detached }

// Activity is what a transcript says of its agent.
type Activity struct {
	Label, Preview, Model string
	Tokens                int
	Context               session.Context
	Usage                 session.Usage
	StartedAt, UpdatedAt  time.Time
	// End is how the latest turn ended: Done, Failed or Stopped. It is empty in mid-turn.
	End session.State
	// Final means that End holds even if no hook confirms it.
	Final bool
	// Pause is set if the latest turn ran into a usage limit.
	Pause session.Pause
	// Parent is the subagent that started this one, and Pane a teammate's own pane.
	Parent, Pane string
	// Waits means that it has not ended, however idle its session seems: work which it started will wake it, for instance.
	Waits bool
}

// Run is a workflow that an agent runs by itself, as its files have it.
type Run struct {
	*board.Group
	// Ended tells a run that is over from one whose files merely make no sense.
	Ended bool
}

// Delegated is what a session has delegated: groups, and tasks outside any.
type Delegated struct {
	Groups []*board.Group
	Tasks  []*board.Agent
}
