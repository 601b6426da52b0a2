package board

import "strings"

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
}

// HasWork reports whether there is a diff to show. Facts that are not known are nil, and have none.
func (g *GitFacts) HasWork() bool {
	return g != nil && g.Ahead+g.Changed+g.Untracked+g.Insertions+g.Deletions > 0
}

// nameRepositories names each card's repository by as much of its path as tells it from the others. places[i] is the place of cards[i].
func nameRepositories(cards []*Card, places []Place) {
	var folders []string
	for _, place := range places {
		if place.Repo != "" {
			folders = append(folders, place.repositoryFolder())
		}
	}
	names := distinctNames(folders)
	for i, place := range places {
		if place.Repo != "" {
			cards[i].Repository = Text(names[place.repositoryFolder()])
		}
	}
}

// repositoryFolder is x for the bare repositories x.git and x/.bare.
func (p Place) repositoryFolder() string {
	return strings.TrimSuffix(strings.TrimSuffix(p.Repo, "/.bare"), ".git")
}
