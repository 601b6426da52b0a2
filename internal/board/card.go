package board

import (
	"cmp"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"muster/internal/text"
)

// Title returns what people know the card by.
func (c *Card) Title() string { return cmp.Or(c.Label, c.Name) }

// Same reports whether two cards have the same heading and the very same sessions.
func (c *Card) Same(d *Card) bool {
	sameNames := c.Path == d.Path && c.Name == d.Name && c.Branch == d.Branch && c.Label == d.Label && c.Repository == d.Repository
	sameHost := c.Host == d.Host && c.Stale == d.Stale && c.LastSession == d.LastSession
	return sameNames && sameHost && c.SameWork(d) && slices.Equal(c.Sessions, d.Sessions)
}

// SameWork reports whether two cards say the same of their worktree's work.
func (c *Card) SameWork(d *Card) bool {
	return reflect.DeepEqual(c.Git, d.Git) && reflect.DeepEqual(c.Check, d.Check) && reflect.DeepEqual(c.PullRequest, d.PullRequest) &&
		reflect.DeepEqual(c.TaskConflicts, d.TaskConflicts)
}

// TellingBranch returns the branch, unless it only repeats the card's name as tools that make worktrees spell it.
func (c *Card) TellingBranch() string {
	switch strings.ReplaceAll(c.Branch, "/", "-") {
	case c.Name, "worktree-" + c.Name, strings.ReplaceAll(c.Title(), "/", "-"), filepath.Base(c.Label):
		return ""
	}
	return c.Branch
}

// FolderName returns the name of the card at path, which is never empty or dots alone.
func FolderName(path string) string {
	name := text.Line(filepath.Base(path))
	if strings.Trim(name, ". ") == "" {
		return "elsewhere"
	}
	return name
}

// Place is the card that a directory belongs on.
type Place struct {
	Path, Branch string
	// Repo is the same for every worktree of one repository.
	Repo string
	// Project is the folder that a linked worktree's repository is known by, or a submodule's superproject.
	Project string
	// Linked means that it is a linked worktree.
	Linked bool
}

// GitFacts says what a worktree holds that the default branch does not. On that branch, its upstream takes that place.
type GitFacts struct {
	// Ahead and Behind count commits.
	Ahead  int `json:"ahead"`
	Behind int `json:"behind"`
	// Changed counts the tracked files with uncommitted changes.
	Changed   int `json:"changed"`
	Untracked int `json:"untracked"`
	// Insertions and Deletions count the lines of tracked files, committed or not, since the branches parted.
	Insertions int `json:"insertions"`
	Deletions  int `json:"deletions"`
	// NewLines counts the lines of the untracked files.
	NewLines int `json:"new_lines"`
	// Landed means that the default branch has the content of all its work, squashed or not.
	Landed bool `json:"landed,omitempty"`
	// OnBranch means that it is on another than the default branch, and HasCheck that the repository has a muster.check.
	OnBranch bool `json:"-"`
	HasCheck bool `json:"-"`
	// Conflicts has that with the default branch first.
	Conflicts []Conflict `json:"conflicts,omitempty"`
}

// HasWork reports whether there is a diff to show. Facts that are not known are nil, and have none.
func (g *GitFacts) HasWork() bool {
	return g != nil && g.Ahead+g.Changed+g.Untracked+g.Insertions+g.Deletions > 0
}

// HasUnlandedWork reports whether removing the worktree and its branch would lose something.
func (g *GitFacts) HasUnlandedWork() bool { return g.HasWork() && !g.Landed }
