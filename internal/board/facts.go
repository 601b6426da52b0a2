package board

import "time"

// Facts is what the sources know. The receiver begins it, the indexer and the
// feed add to it, and Join turns it into a Snapshot.
type Facts struct {
	// Check asks each later source to look at all that it follows, since not
	// every change raises an event.
	Check     bool
	Sessions  []Observed
	Dismissed map[Dismissal]bool
	Visits    map[Pane]Visit
	// Advanced, if set, is all the news since the last Facts: the runs of these sessions, by id.
	Advanced map[string][]Run
	Notices  []string
}

// Observed is a session's record with all that was found out about it.
type Observed struct {
	*Record
	Alive bool
	// Elsewhere names the session's machine if that is not this one. Alive is then only the record's word.
	Elsewhere string
	// Hooked means that hooks wrote the record.
	Hooked bool
	// Ancestors are the processes above Record.Process, nearest first.
	Ancestors []Process
	// Nested means that another session is among them.
	Nested bool

	// Status is nil where the agent keeps no file of its own about its state.
	Status *Status
	// Name is what the provider calls the thread in its pane's title.
	Name string
	// Terminal means that a terminal program began the thread, and not an editor or a script.
	Terminal bool
	// Activity is what each child's files say, by Child.ID.
	Activity map[string]Activity
	Runs     []Run
	Delegated

	Place Place
	Pane  Pane
	// Client is the terminal program that shows a shared server's thread, if it is known.
	Client Process
	// AnsweredBy is a time at which the pane showed that no ask was open.
	AnsweredBy time.Time
}

// Status is Claude's own word on a session.
type Status struct {
	// State is Working, Blocked, Waiting or Idle, or empty before Claude has said.
	State State
	At    time.Time
	Title string
	// Detached means that a background daemon hosts the session, outside any pane.
	Detached bool
}

// Activity is what a transcript says of its agent.
type Activity struct {
	Label, Preview, Model string
	Tokens                int
	StartedAt, UpdatedAt  time.Time
	// End is how the latest turn ended: Done, Failed or Stopped. It is empty in mid-turn.
	End State
	// Final means that End holds even if no hook confirms it.
	Final bool
}

// Run is a workflow run as its files have it.
type Run struct {
	*Workflow
	// Ended tells a run that is over from one whose files merely make no sense.
	Ended bool
}

// Delegated is what a session has delegated: groups, and tasks outside any.
type Delegated struct {
	Groups []*Workflow
	Tasks  []*Agent
}

// Place is the card that a directory belongs on.
type Place struct {
	Path, Branch string
	// Repo is the same for every worktree of one repository.
	Repo string
}

// Pane is a tmux pane that is known to show a session.
type Pane struct {
	Server Server `json:"server"`
	ID     string `json:"id"`
}
