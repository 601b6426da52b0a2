// Package pulls asks the user's gh about pull requests, and keeps its answers where every dashboard reads them.
package pulls

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"muster/internal/board"
	"muster/internal/git"
	"muster/internal/store"
	"muster/internal/text"
)

const (
	// Interval is the least time between two calls for a repository, and rest that after one has failed.
	Interval = time.Minute
	rest     = 10 * time.Minute
	patience = 30 * time.Second
	// believedFor is how long an answer is shown, as after the last dashboard has closed.
	believedFor = time.Hour
	// listed is how many of the latest pull requests one call asks for.
	listed = 50
)

// Record is what is known of one repository's pull requests.
type Record struct {
	// NextAt is when gh may be called again.
	NextAt time.Time `json:"next_at"`
	// Requests are newest first.
	Requests []request `json:"requests,omitempty"`
	// Owed are the branches that the latest list did not reach back to. Each gets a call of its own.
	Owed []string `json:"owed,omitempty"`
}

// Path returns where the record of a repository lies.
func Path(s store.Store, repository string) string { return s.Path(store.Pulls, store.Key(repository)) }

// Due reports whether gh may be called. A record from the future is of a clock that was set back.
func (r *Record) Due(now time.Time) bool {
	return r == nil || !now.Before(r.NextAt) || r.NextAt.Sub(now) > rest
}

// Of returns the pull request of a branch whose worktree is at a commit, or nil. It takes an open one before a later one.
func (r *Record) Of(pushed git.Pushed, head string, now time.Time) *board.PullRequest {
	if r == nil || pushed.Branch == "" || now.Sub(r.NextAt) > believedFor {
		return nil
	}
	var found *board.PullRequest
	for _, request := range r.Requests {
		// Forks can share a branch's name.
		isOurs := request.Commit == head || pushed.Owner == "" || strings.EqualFold(request.Owner, pushed.Owner)
		if request.Branch == pushed.Branch && isOurs && (found == nil || !found.IsOpen() && request.IsOpen()) {
			found = new(request.PullRequest)
			found.Stale = request.Commit != head
		}
	}
	return found
}

// Refresh calls gh once, in a worktree of a repository, unless that is not due. After a failure nothing is known.
func Refresh(ctx context.Context, s store.Store, repository, dir string, branches []string) error {
	path := Path(s, repository)
	record, err := takeTurn(s, path)
	if err != nil || record == nil {
		return err
	}
	if err := record.ask(ctx, dir, branches); err != nil {
		if ctx.Err() != nil {
			return nil
		}
		*record = Record{NextAt: time.Now().Add(rest)}
	}
	return store.Update(s, path, func(known *Record) { *known = *record })
}

// takeTurn returns the record if a call is due, which it then is for no other dashboard.
func takeTurn(s store.Store, path string) (record *Record, err error) {
	unlock, err := s.Lock(store.PullsLock, time.Second)
	if err != nil {
		return nil, err
	}
	defer unlock()
	err = store.Update(s, path, func(known *Record) {
		if known.Due(time.Now()) {
			known.NextAt = time.Now().Add(Interval)
			record = new(*known)
		}
	})
	return record, err
}

func (r *Record) ask(ctx context.Context, dir string, branches []string) error {
	only := ""
	switch {
	case len(branches) == 1:
		only, r.Owed = branches[0], nil
	case len(r.Owed) > 0:
		only, r.Owed = r.Owed[0], r.Owed[1:]
	}
	requests, err := list(ctx, dir, only)
	if err != nil {
		return err
	}
	isComplete := only == "" && len(requests) < listed
	isAnswered := func(branch string) bool {
		return isComplete || branch == only || slices.ContainsFunc(requests, func(r request) bool { return r.Branch == branch })
	}
	if only == "" {
		r.Owed = slices.DeleteFunc(slices.Clone(branches), isAnswered)
	}
	earlier := slices.DeleteFunc(r.Requests, func(r request) bool { return isAnswered(r.Branch) })
	// Another dashboard may know of other branches, so theirs stay too.
	r.Requests = slices.Concat(requests, earlier)
	r.Requests = r.Requests[:min(len(r.Requests), 4*listed)]
	return nil
}

// list returns the latest pull requests of a branch, or of all. `gh pr view` would take a branch named with digits for a number.
func list(ctx context.Context, dir, branch string) ([]request, error) {
	args := []string{"pr", "list", "--state", "all", "--limit", strconv.Itoa(listed), "--json", fields}
	if branch != "" {
		args = append(args, "--head", branch)
	}
	out, err := gh(ctx, dir, args...)
	if err != nil {
		return nil, err
	}
	return parse(out, branch)
}

// OpenOf returns the address of a branch's open pull request, or "". It asks gh now, and fails if that cannot answer.
func OpenOf(ctx context.Context, dir string, pushed git.Pushed) (string, error) {
	requests, err := list(ctx, dir, pushed.Branch)
	now := time.Now()
	if found := (&Record{NextAt: now, Requests: requests}).Of(pushed, "", now); found.IsOpen() {
		return found.URL, nil
	}
	return "", err
}

// Create opens a pull request for the branch that is checked out in a folder, and returns its address.
// Without a message, gh fills it in from the commits.
func Create(ctx context.Context, dir, base, message string) (string, error) {
	args := []string{"pr", "create", "--base", base, "--fill"}
	if message != "" {
		title, body, _ := strings.Cut(message, "\n")
		args = append(args, "--title", title, "--body", strings.TrimSpace(body))
	}
	out, err := gh(ctx, dir, args...)
	return text.Line(string(out)), err
}

func gh(ctx context.Context, dir string, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, "gh", args...)
	cmd.Dir = dir
	cmd.Env = append(git.WithoutRepository(cmd.Environ()),
		"GH_PROMPT_DISABLED=1", "GH_NO_UPDATE_NOTIFIER=1", "GH_FORCE_TTY=", "CLICOLOR_FORCE=0", "NO_COLOR=1", "GIT_OPTIONAL_LOCKS=0")
	cmd.WaitDelay = time.Second
	var complaint bytes.Buffer
	cmd.Stderr = &complaint
	out, err := cmd.Output()
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return nil, errors.New("a pull request needs GitHub's gh, which is not on PATH")
	case err != nil:
		return nil, fmt.Errorf("gh %s %s: %s", args[0], args[1], cmp.Or(text.Line(complaint.String()), err.Error()))
	}
	return out, nil
}
