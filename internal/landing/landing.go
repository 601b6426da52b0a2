// Package landing checks, lands and removes a person's worktree.
//
//	check.go    running muster.check there
//	land.go     committing, and merging or proposing the work, with the user's own git
//	remove.go   taking the worktree away, with the window that muster opened for it (users.go)
//
// Each of the last two first makes a plan, which changes nothing and holds every refusal that can be known beforehand.
package landing

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"muster/internal/board"
	"muster/internal/disk"
	"muster/internal/git"
	"muster/internal/ledger"
	"muster/internal/provider"
	"muster/internal/store"
	"muster/internal/text"
	"muster/internal/tmux"
)

// Lander acts on worktrees.
type Lander struct {
	Store     store.Store
	Providers provider.Set
	// Board returns the board as it is now.
	Board func() board.Snapshot
	Asker tmux.Asker
	// User is how git is run for what lands. Edits means that they are there to edit a commit's message.
	User  git.User
	Edits bool
}

// Report says what was done, and is what the commands print as JSON.
type Report struct {
	Path   string `json:"path"`
	Branch string `json:"branch,omitempty"`
	// Into is the branch that has the work now, and Commit its tip. PullRequest is an address.
	Into        string `json:"into,omitempty"`
	Commit      string `json:"commit,omitempty"`
	PullRequest string `json:"pull_request,omitempty"`
	// Removed means that the worktree has gone. DeletedAt is the commit that its branch was at, if that went too.
	Removed   bool   `json:"removed"`
	DeletedAt string `json:"deleted_at,omitempty"`
	// Trash is the folder with the files that git did not hold.
	Trash string   `json:"trash,omitempty"`
	Notes []string `json:"notes,omitempty"`

	closing []tmux.OpenedPane
}

// Sentences tells of it in words.
func (r Report) Sentences() (all []string) {
	name := text.Line(r.Branch)
	switch {
	case r.PullRequest != "":
		all = append(all, "Pushed "+name+": "+r.PullRequest)
	case r.Into != "":
		all = append(all, fmt.Sprintf("Landed %s on %s.", name, text.Line(r.Into)))
	}
	switch {
	case r.DeletedAt != "":
		all = append(all, fmt.Sprintf("Removed the worktree and the branch (was %.12s).", r.DeletedAt))
	case r.Removed:
		all = append(all, "Removed the worktree.")
	}
	all = append(all, r.Notes...)
	if r.Trash != "" {
		all = append(all, "Untracked files stay for 7 days in "+text.Line(r.Trash)+".")
	}
	return all
}

// Close closes the panes that muster had opened for a worktree that has gone. It comes last, since this process may be in one.
func (r Report) Close() error {
	var errs []error
	for _, pane := range r.closing {
		errs = append(errs, pane.Close())
	}
	return errors.Join(errs...)
}

// placeOf returns the worktree that holds a folder.
func placeOf(dir string) (board.Place, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return board.Place{}, err
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return board.Place{}, fmt.Errorf("there is no folder %s", text.Line(dir))
	}
	place := git.Find(dir).Place
	if place.Repo == "" {
		return place, fmt.Errorf("%s is not in a git worktree", text.Line(dir))
	}
	return place, nil
}

func (l Lander) isTasks(p board.Place) bool { return p.Linked && !l.Store.IsPersons(p) }

// take returns the top of the person's worktree that holds a folder, and keeps other musters from it until unlock.
func (l Lander) take(verb, dir string) (top string, unlock func(), err error) {
	if err := l.Providers.OnlyAPerson(verb+" a worktree", l.Store); err != nil {
		return "", nil, err
	}
	place, err := placeOf(dir)
	if err != nil {
		return "", nil, err
	}
	if l.isTasks(place) {
		return "", nil, errors.New("this is a task's worktree; use `muster task apply` or `muster task clean`")
	}
	unlock, err = l.Store.Lock("landing-"+store.Key(place.Repo), time.Second)
	if errors.Is(err, store.ErrBusy) {
		err = errors.New("another muster is landing or removing a worktree of this repository; wait for that")
	}
	return place.Path, unlock, err
}

func inside(top, dir string) bool {
	return dir != "" && strings.HasPrefix(disk.Resolve(dir)+"/", top+"/")
}

// sessionsIn returns those that are open in a worktree, as a card.
func (l Lander) sessionsIn(top string) *board.Card {
	card := &board.Card{}
	for _, c := range l.Board().Cards {
		if c.Path == top {
			card.Sessions = append(card.Sessions, c.Sessions...)
		}
	}
	return card
}

// checkAtRest refuses a worktree in which something is at work.
func (l Lander) checkAtRest(top string, card *board.Card) error {
	if s := card.Busy(); s != nil {
		return fmt.Errorf("%s is still at work there; wait for it, or interrupt it", s.Provider)
	}
	for _, t := range ledger.ActiveTasks(l.Store) {
		if t.Status.Active() && inside(top, t.Dir) {
			return fmt.Errorf("task %s is still at work there; wait for it, or stop it", t.ID)
		}
	}
	if l.checked(top).Running() {
		return errors.New("its check is still running")
	}
	return nil
}
