package worktree

import (
	"context"
	"errors"
	"io"

	"muster/internal/git"
)

// CheckScript returns the repository's muster.check, as the user's checkout has it.
func (w Worktree) CheckScript() (Script, error) { return scriptOf(w.settings(), git.CheckKey) }

// Checking says how a check is to be run.
type Checking struct {
	// Output is given the check's as it comes.
	Output io.Writer
	// Env has entries to add to its environment.
	Env []string
	// Alone means that nobody else writes in the worktree. What changes there meanwhile is then the check's, and no work.
	Alone bool
}

// Check runs a script at the top of the worktree. If it does not end well, the error is a ScriptFailure.
func (w Worktree) Check(ctx context.Context, s Script, c Checking) (err error) {
	var own map[string]bool
	if c.Alone {
		if own, err = w.ownChanges(); err != nil {
			return err
		}
	}
	_, err = s.run(ctx, w.Path, c.Output, append(c.Env, "MUSTER_SOURCE="+w.Source)...)
	if c.Alone {
		err = errors.Join(err, w.recordPlaced(own))
	}
	return err
}
