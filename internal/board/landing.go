package board

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"muster/internal/session"
)

// Conflict is what a trial merge could not combine.
type Conflict struct {
	// With is the default branch, or another worktree's.
	With  string   `json:"with"`
	Files []string `json:"files"`
	// Sibling means that it is with other work that has yet to land, and so keeps this from landing only once that has.
	Sibling bool `json:"sibling,omitempty"`
	// Ref is the default branch's ref that was tried, which may be a remote's.
	Ref string `json:"-"`
}

// Check is the latest run of muster.check in a card's worktree.
type Check struct {
	State CheckState `json:"state"`
	// Stale means that the files have changed since.
	Stale   bool      `json:"stale"`
	EndedAt time.Time `json:"ended_at,omitzero"`
	// Command is what ran, Headline how it failed, and Tail the end of its output.
	Command  string `json:"-"`
	Headline string `json:"-"`
	Tail     string `json:"-"`
}

// Is reports whether there is a check, in a state that still says something of the files.
func (c *Check) Is(state CheckState) bool { return c != nil && c.State == state && !c.Stale }

// PullState is how a pull request stands.
type PullState string

// The states of a pull request.
const (
	PullOpen   PullState = "open"
	PullDraft  PullState = "draft"
	PullMerged PullState = "merged"
	PullClosed PullState = "closed"
)

// Review is the reviewers' decision on a pull request.
type Review string

// The decisions.
const (
	Approved         Review = "approved"
	ChangesRequested Review = "changes_requested"
	ReviewRequired   Review = "review_required"
)

// PullRequest is that of a card's branch.
type PullRequest struct {
	Number int       `json:"number"`
	URL    string    `json:"url"`
	State  PullState `json:"state"`
	// Checks sums Runs up, and is empty without any.
	Checks CheckState `json:"checks,omitempty"`
	Review Review     `json:"review,omitempty"`
	Runs   []CheckRun `json:"runs,omitempty"`
	// Conflicting means that GitHub cannot merge it, and Stale that the worktree is at another commit.
	Conflicting bool `json:"conflicting,omitempty"`
	Stale       bool `json:"stale,omitempty"`
}

// CheckRun is one of a pull request's checks.
type CheckRun struct {
	Name  string     `json:"name"`
	State CheckState `json:"state"`
	URL   string     `json:"url,omitempty"`
}

// IsOpen reports whether there is a pull request that may yet be merged.
func (p *PullRequest) IsOpen() bool { return p != nil && (p.State == PullOpen || p.State == PullDraft) }

// isCurrent reports whether what is known of a pull request holds for the worktree.
func (p *PullRequest) isCurrent() bool { return p.IsOpen() && !p.Stale }

// Failed returns the checks that have failed on the worktree's commit.
func (p *PullRequest) Failed() []CheckRun {
	if !p.isCurrent() {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(p.Runs), func(run CheckRun) bool { return run.State != CheckFailed })
}

// Verdict is the most pressing thing to say of whether a card's work can land. It is empty if there is nothing.
type Verdict string

// The verdicts, in the words that the filter knows.
const (
	Conflicts     Verdict = "conflicts"
	FailedCheck   Verdict = "failed check"
	FailedPull    Verdict = "failed checks"
	ChangesWanted Verdict = "changes requested"
	Checking      Verdict = "checking"
	Ready         Verdict = "ready"
	Landed        Verdict = "landed"
)

// Verdict says how the card's work stands.
func (c *Card) Verdict() Verdict {
	g, pull := c.Git, c.PullRequest
	switch {
	case g == nil:
		return ""
	case pull != nil && pull.State == PullMerged && !pull.Stale && g.Changed+g.Untracked == 0:
		return Landed
	case len(g.Conflicts) > 0, pull.isCurrent() && pull.Conflicting:
		return Conflicts
	case c.Check.Is(CheckFailed):
		return FailedCheck
	case len(pull.Failed()) > 0:
		return FailedPull
	case pull.isCurrent() && pull.Review == ChangesRequested:
		return ChangesWanted
	case c.Check.Is(CheckRunning), pull.isCurrent() && pull.Checks == CheckRunning:
		return Checking
	case g.Landed:
		return Landed
	case c.isReady():
		return Ready
	}
	return ""
}

// isReady needs evidence: a check that has passed on these files, or a pull request that waits for nothing.
func (c *Card) isReady() bool {
	pull := c.PullRequest
	switch {
	case !c.Git.HasWork() || c.Busy() != nil:
		return false
	case !pull.isCurrent():
		return c.Check.Is(CheckPassed)
	case pull.State == PullDraft || pull.Review == ReviewRequired:
		return false
	}
	allPushed := c.Git.Changed+c.Git.Untracked == 0
	return c.Check.Is(CheckPassed) || allPushed && (pull.Checks == CheckPassed || pull.Review == Approved)
}

// Busy returns a session of the card's that is in the middle of its work, or nil.
func (c *Card) Busy() *Session {
	for _, s := range c.Sessions {
		if s.State.Live() || s.State == session.Unknown {
			return s
		}
	}
	return nil
}

// Trouble returns the start of a prompt about what keeps the card's work from landing, or "".
func (c *Card) Trouble() string {
	if c.Git == nil || c.Verdict() == Landed {
		return ""
	}
	parts := ConflictsInWords(c.Git.Conflicts)
	pull := c.PullRequest
	if len(parts) == 0 && pull.isCurrent() && pull.Conflicting {
		parts = append(parts, fmt.Sprintf("Pull request %s conflicts with its base. Fetch that, merge it and settle the conflicts.",
			pull.URL))
	}
	if c.Check.Is(CheckFailed) {
		parts = append(parts, fmt.Sprintf("%s. Please fix that.\n\n$ %s\n%s", c.Check.Headline, c.Check.Command, c.Check.Tail))
	}
	if failed := pull.Failed(); len(failed) > 0 {
		list := fmt.Sprintf("These checks fail on pull request %s. Please fix that; `gh run view --log-failed` has their logs.", pull.URL)
		for _, run := range failed {
			list += strings.TrimRight("\n- "+run.Name+" "+run.URL, " ")
		}
		parts = append(parts, list)
	}
	return strings.Join(parts, "\n\n")
}

// ConflictsInWords tells an agent of each conflict.
func ConflictsInWords(conflicts []Conflict) (parts []string) {
	for _, c := range conflicts {
		files := strings.Join(c.Files, ", ")
		if c.Sibling {
			parts = append(parts, fmt.Sprintf("Your work conflicts with that on the branch %s, which has not landed yet, in: %s.", c.With,
				files))
			continue
		}
		parts = append(parts, fmt.Sprintf("Your work conflicts with %s in: %s. Commit, merge %[1]s and settle the conflicts.", c.Ref,
			files))
	}
	return parts
}

// Way is what is done with a worktree's work.
type Way string

// Merging, Squashing and Proposing land a person's worktree, and Applying a task's. Removing is for both.
const (
	Merging   Way = "merge"
	Squashing Way = "squash"
	Proposing Way = "pull request"
	Applying  Way = "apply"
	Removing  Way = "remove"
)

// Landing asks for one of those, for the worktree at Path or else for those of some tasks.
type Landing struct {
	Way   Way
	Path  string
	Tasks []string
	// Message is that of the commits, and Keep leaves the worktree after it has landed.
	Message string
	Keep    bool
}

// Plan is what a landing would do, in sentences.
type Plan struct {
	Steps []string `json:"steps"`
	Notes []string `json:"notes,omitempty"`
}
