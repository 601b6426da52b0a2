// Package board holds the types of a Snapshot, which is all that a dashboard or a script is shown, and of one row's Detail.
package board

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"time"

	"muster/internal/session"
	"muster/internal/text"
)

// Version is the version of the JSON that a Snapshot encodes to.
const Version = 1

// Snapshot is everything on the board at one moment, and the document that
// `muster status --json` prints. Nothing in it changes once it is delivered,
// so an unchanged agent or group is the same pointer in the next one.
type Snapshot struct {
	Version int     `json:"version"`
	Cards   []*Card `json:"worktrees"`
	// Notices are one-line problems with what muster can see.
	Notices []string `json:"notices,omitempty"`
	// Installed is set on an empty board if `muster install` has nothing to add.
	Installed bool `json:"-"`
	// Past means that it is the history, and not the board.
	Past bool `json:"-"`
}

// Card holds the sessions of a git worktree, or a plain directory outside git.
type Card struct {
	Path   string `json:"path,omitempty"`
	Name   string `json:"name"`
	Branch string `json:"branch,omitempty"`
	// Label is drawn in place of Name where that does not say enough: "shop/rate-limit".
	Label string `json:"label,omitempty"`
	// Repository names the repository, and is the same on the cards of all its worktrees. It is empty outside git.
	Repository string `json:"repository,omitempty"`
	// Git is nil outside git, and until git has answered.
	Git         *GitFacts    `json:"git,omitempty"`
	Check       *Check       `json:"check,omitempty"`
	PullRequest *PullRequest `json:"pull_request,omitempty"`
	// TaskConflicts are those of its tasks' worktrees, by their branches.
	TaskConflicts map[string][]Conflict `json:"task_conflicts,omitempty"`
	// Host is set on a remote card, which has no Path. Stale means that the link to it is down.
	Host     string     `json:"host,omitempty"`
	Stale    bool       `json:"stale,omitempty"`
	Sessions []*Session `json:"sessions"`
	// LastSession is set on a card that has no sessions, and stays for the sake of its work.
	LastSession string `json:"last_session,omitempty"`
}

// Session is one lead agent.
type Session struct {
	ID       string           `json:"id"`
	Provider session.Provider `json:"provider"`
	Thread   string           `json:"thread,omitempty"`
	PID      int              `json:"pid,omitempty"`
	// Machine is set on a session of another machine or sandbox that shares this HOME.
	Machine string `json:"machine,omitempty"`
	// Pane is set only while it can be focused.
	Pane    string        `json:"pane,omitempty"`
	State   session.State `json:"state"`
	Title   string        `json:"title,omitempty"`
	Preview string        `json:"preview,omitempty"`
	Model   string        `json:"model,omitempty"`
	// Returned means that Preview is of a tool call that has ended, while the turn goes on.
	Returned bool `json:"returned,omitempty"`
	// Pause is set while a usage limit holds the session up, as its Preview says.
	Pause session.Pause `json:"-"`
	// StandIn means that no agent is known of the thread. It only holds what was delegated under that name, and has no row.
	StandIn bool `json:"stand_in,omitempty"`
	// Note qualifies State, as NoteSuspended and NoteDied do.
	Note string `json:"note,omitempty"`
	// Outcome is Done or Failed on an exited session that stays because nobody has seen how it ended.
	Outcome session.State `json:"outcome,omitempty"`
	// Resumable is set on an exited session that stays because it was cut off, and Past on one of the history.
	Resumable bool `json:"resumable,omitempty"`
	Past      bool `json:"-"`
	// Context is the lead's. Usage is what its conversation has spent.
	Context    session.Context     `json:"context,omitzero"`
	Usage      session.Usage       `json:"usage,omitzero"`
	RateLimits []session.RateLimit `json:"rate_limits,omitempty"`
	// PromptAt is when its last turn began.
	PromptAt time.Time `json:"-"`
	// Since is when the session entered its state.
	Since     time.Time `json:"since,omitzero"`
	UpdatedAt time.Time `json:"updated_at,omitzero"`
	Subagents []*Agent  `json:"subagents,omitempty"`
	Groups    []*Group  `json:"workflows,omitempty"`
	// Unseen means that the session finished or failed, and the user has not looked since.
	Unseen bool  `json:"unseen,omitempty"`
	Visit  Visit `json:"-"`
	// Behind means that its pane shows another conversation for now, and Nested that another agent has started it.
	Behind bool `json:"-"`
	Nested bool `json:"-"`
	// WorkAt is when its latest stretch of work began.
	WorkAt time.Time `json:"-"`
	// Server is the tmux server that Pane belongs to.
	Server TmuxServer `json:"-"`
	// Record leads to the session's files, and Requests are those that are open. A remote session has neither.
	Record   *session.Record   `json:"-"`
	Requests []session.Request `json:"-"`
	// Seat is where Pane is in tmux. Only a live dashboard knows it.
	Seat Seat `json:"-"`
}

// Source says who runs a group: SourceDelegated, or the provider whose run it is.
type Source string

// SourceDelegated is the source of a group of delegated tasks.
const SourceDelegated Source = "delegated"

// Group is agents that work on one thing, in phases: a run, or delegated tasks.
type Group struct {
	ID     string `json:"id"`
	Source Source `json:"source"`
	RunID  string `json:"run_id,omitempty"`
	// Revision changes when the group is taken up again, which ends a dismissal.
	Revision  string        `json:"revision,omitempty"`
	Name      string        `json:"name"`
	State     session.State `json:"state"`
	Note      string        `json:"note,omitempty"`
	Progress  string        `json:"progress,omitempty"`
	StartedAt time.Time     `json:"started_at,omitzero"`
	UpdatedAt time.Time     `json:"updated_at,omitzero"`
	Phases    []Phase       `json:"phases,omitempty"`
	Agents    []*Agent      `json:"agents,omitempty"`
	// Usage is what all the attempts of its agents have spent.
	Usage session.Usage `json:"usage,omitzero"`
	// Look is how a group at rest is drawn, if not as State: Idle with phases to come, and Done once it has gone on past a stop.
	Look session.State `json:"-"`
	// WholeProgress is what Progress shortens to a line.
	WholeProgress string `json:"-"`
	// Active are the delegated tasks that a stop would cancel.
	Active []string `json:"-"`
	// Progresses means that one of those runs, or will with nobody's help.
	Progresses bool `json:"-"`
	// Tasks are all of them: a stop also reaches what the ended ones have delegated.
	Tasks []string `json:"-"`
}

// Shown returns the state in which the group is drawn.
func (g *Group) Shown() session.State { return cmp.Or(g.Look, g.State) }

// Ended reports whether the group is known to be over.
func (g *Group) Ended() bool {
	return g.State == session.Done || g.State == session.Failed || g.State == session.Stopped
}

// Phase is one step of a group.
type Phase struct {
	Index int    `json:"index"`
	Title string `json:"title"`
}

// Agent is a child of a group or of a session. Its ID outlasts retries and is
// unique within its parent.
type Agent struct {
	ID        string           `json:"id"`
	Label     string           `json:"label"`
	Phase     string           `json:"phase,omitempty"`
	State     session.State    `json:"state"`
	Attempt   int              `json:"attempt,omitempty"`
	Provider  session.Provider `json:"provider,omitempty"`
	Model     string           `json:"model,omitempty"`
	Tokens    int              `json:"tokens,omitempty"`
	Preview   string           `json:"preview,omitempty"`
	StartedAt time.Time        `json:"started_at,omitzero"`
	UpdatedAt time.Time        `json:"updated_at,omitzero"`
	// Context is that of the current attempt, and Usage what all attempts have spent. Tokens is either, as its provider counts.
	Context session.Context `json:"context,omitzero"`
	Usage   session.Usage   `json:"usage,omitzero"`
	// Pause is set while the agent waits out a usage limit, as its Preview says.
	Pause session.Pause `json:"-"`
	// Parent is the ID of the subagent that started this one, which comes before it in the list.
	Parent string `json:"parent,omitempty"`
	// Pane is set on a teammate that has a pane of its own, on its session's server.
	Pane string `json:"pane,omitempty"`
	// Record is set on a teammate that is a session of its own.
	Record *session.Record `json:"-"`
	// PhaseIndex is the Index of its phase, whose title others may share.
	PhaseIndex *int `json:"phase_index,omitempty"`
	// Machine is set on a task that is active on another machine.
	Machine string `json:"machine,omitempty"`
	// Thread is the provider's id for the current attempt.
	Thread string `json:"thread,omitempty"`
	// Task is the current attempt of a delegated agent, and Active its attempts that a stop would cancel.
	Task   string   `json:"task_id,omitempty"`
	Active []string `json:"-"`
	// Replaced marks an earlier attempt that still runs.
	Replaced bool `json:"replaced,omitempty"`
	// Denied counts what a task's access refused it.
	Denied int `json:"denied,omitempty"`
	// Warning is what the user must hear of a task, whatever its state.
	Warning string `json:"warning,omitempty"`
	// Check is how muster.check stands on a task's work.
	Check CheckState `json:"check,omitempty"`
	// Branch is that of a task's worktree. Insertions and Deletions count the lines that it changes.
	Branch     string `json:"branch,omitempty"`
	Insertions int    `json:"insertions,omitempty"`
	Deletions  int    `json:"deletions,omitempty"`
	// Worktree is that worktree's path, whether or not it is still there.
	Worktree string `json:"-"`
}

// Sessions yields every session with its card, in board order.
func (s Snapshot) Sessions() iter.Seq2[*Card, *Session] {
	return func(yield func(*Card, *Session) bool) {
		for _, card := range s.Cards {
			for _, session := range card.Sessions {
				if !yield(card, session) {
					return
				}
			}
		}
	}
}

// NoteSuspended is the note of a session whose process is stopped, and of its runs.
const NoteSuspended = "suspended"

// NoteDied is the note of an exited session whose process vanished while it worked.
const NoteDied = "died mid-turn"

// NoteCutOff is the note of a resumable session, unless it has just died.
const NoteCutOff = "cut off"

// Died reports whether the session's process vanished while it worked, and the user has yet to see that.
func (s *Session) Died() bool { return s.Note == NoteDied }

// LastSignOfLife returns when the session or any of its agents last did something.
func (s *Session) LastSignOfLife() time.Time {
	at := s.UpdatedAt
	for _, g := range s.Groups {
		at = session.Latest(at, g.UpdatedAt)
	}
	for _, a := range s.Subagents {
		at = session.Latest(at, a.UpdatedAt)
	}
	return at
}

const runGroupInfix = "-workflow:"

// RunGroupID is the id of the group that a provider's run is drawn as.
func RunGroupID(provider session.Provider, runID string) string {
	return string(provider) + runGroupInfix + runID
}

// IsRunGroupID reports whether RunGroupID made an id.
func IsRunGroupID(id string) bool {
	provider, _, found := strings.Cut(id, runGroupInfix)
	return found && text.SafeID(provider)
}

// PhaseOf returns where in Phases an agent's phase is, or -1. Titles can repeat, so the
// index decides. An agent with none goes by its title.
func (g *Group) PhaseOf(a *Agent) int {
	if a.PhaseIndex != nil {
		if i := slices.Index(g.Phases, Phase{*a.PhaseIndex, a.Phase}); i >= 0 {
			return i
		}
	}
	return slices.IndexFunc(g.Phases, func(p Phase) bool { return p.Title == a.Phase })
}

// SharesPhase reports whether two agents of a group name the same phase.
func (a *Agent) SharesPhase(b *Agent) bool {
	if a.PhaseIndex == nil || b.PhaseIndex == nil {
		return a.PhaseIndex == b.PhaseIndex && a.Phase == b.Phase
	}
	return *a.PhaseIndex == *b.PhaseIndex && a.Phase == b.Phase
}
