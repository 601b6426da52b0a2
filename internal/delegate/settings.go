package delegate

import (
	"fmt"
	"slices"

	"muster/internal/ledger"
	"muster/internal/worktree"
)

// checkSettings refuses an agent while a child has changed an agent's settings in a task's worktree.
// A person passes, and so does a task that runs in no worktree.
func (s Service) checkSettings(c Caller, t *ledger.Task) error {
	return s.checkSettingsAmong(worktree.Worktree.Touched, c, t)
}

// checkSettingsOnDisk is for a child that is to run in the worktree. It loads nothing from the branch.
func (s Service) checkSettingsOnDisk(c Caller, t *ledger.Task) error {
	return s.checkSettingsAmong(worktree.Worktree.TouchedOnDisk, c, t)
}

// checkOwnSettings refuses a calling task whose own children would load settings that were changed in its worktree.
// If the new task t is to run there, it is marked to be checked again when it starts.
func (s Service) checkOwnSettings(c Caller, r Request, t *ledger.Task) error {
	if c.depth == 0 {
		return nil
	}
	_, own, err := s.find(c.ledger)
	if err != nil {
		return err
	}
	if r.isolated() {
		// A new worktree gets what the branch holds.
		return s.checkSettings(c, own)
	}
	if r.WorktreeOf == "" {
		t.Host = hostOf(own)
		t.Guarded = t.Host != "" && !c.person
	}
	return s.checkSettingsOnDisk(c, own)
}

// hostOf returns the id of the task whose record has the worktree in which t runs, or "".
func hostOf(t *ledger.Task) string {
	if t.Worktree != "" {
		return t.ID
	}
	return t.Host
}

// touchedFunc is one of the ways in which a worktree lists the changed paths that matter.
type touchedFunc func(w worktree.Worktree, matters func(path string) bool) ([]string, error)

func (s Service) checkSettingsAmong(changed touchedFunc, c Caller, t *ledger.Task) error {
	if c.person || hostOf(t) == "" {
		return nil
	}
	if t.Worktree == "" {
		_, host, err := s.findAlone(t.Host)
		if err != nil {
			return fmt.Errorf("muster cannot tell whether agents' settings were changed in %s: %w", t.Dir, err)
		}
		t = host
	}
	w, err := worktreeOf(t, c.dir)
	if err != nil {
		return err
	}
	touched, err := changed(w, s.Providers.IsProjectSetting)
	if err != nil {
		return fmt.Errorf("muster cannot tell whether agents' settings were changed in %s: %w", t.Worktree, err)
	}
	if named := s.nameSettings(touched); named != "" {
		return fmt.Errorf("a child changed %s in %s, and agents' settings are a person's to change; "+
			"ask the user to look, and either to undo that or to run `muster task apply %s` in their own terminal", named, t.Worktree, t.ID)
	}
	return nil
}

// nameSettings names those of the paths that are agents' settings, or returns "".
func (s Service) nameSettings(paths []string) string {
	return worktree.Named(slices.DeleteFunc(paths, func(path string) bool { return !s.Providers.IsProjectSetting(path) }))
}
