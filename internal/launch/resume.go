package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"muster/internal/alive"
	"muster/internal/board"
	"muster/internal/git"
	"muster/internal/history"
	"muster/internal/join"
	"muster/internal/proc"
	"muster/internal/store"
	"muster/internal/text"
	"muster/internal/tmux"
)

// History returns the conversations that have ended, newest first.
func (l Launcher) History() []history.Entry {
	l.Store.Prune(store.History, time.Now(), func(string) bool { return false })
	return history.List(l.Store, alive.Everyone(l.Store, l.Providers), time.Now())
}

// Resume reopens the conversations of some sessions. One that cannot be reopened keeps no other back.
func (l Launcher) Resume(ctx context.Context, ids []string, focus bool) (Report, error) {
	report, err := l.resumeAll(ctx, ids, "")
	if focus {
		err = errors.Join(err, l.focus(report))
	}
	return report, err
}

// ResumeWith reopens one session's conversation with a prompt, and returns its pane.
func (l Launcher) ResumeWith(ctx context.Context, id, prompt string) (pane string, err error) {
	report, err := l.resumeAll(ctx, []string{id}, prompt)
	if err != nil {
		return "", err
	}
	return report.Started[0].Pane, nil
}

func (l Launcher) resumeAll(ctx context.Context, ids []string, prompt string) (report Report, faults error) {
	if err := l.Providers.OnlyAPerson("resume a session", l.Store); err != nil {
		return report, err
	}
	if err := l.checkPlace(len(ids)); err != nil {
		return report, err
	}
	// It is held until the rows are there, by which the next to hold it sees that the conversations are open.
	unlock, err := l.Store.Lock(store.ResumeLock, store.LongWait)
	if err != nil {
		return report, err
	}
	defer unlock()
	sessions := alive.Everyone(l.Store, l.Providers)
	entries := history.List(l.Store, sessions, time.Now())
	var taken []string
	for _, id := range ids {
		e, found := history.Find(entries, id)
		if !found {
			faults = errors.Join(faults, whyNotFound(sessions, id))
			continue
		}
		if slices.ContainsFunc(report.Started, func(s Started) bool { return s.Thread == e.Record.Thread }) {
			continue
		}
		started, err := l.resume(ctx, e, prompt, taken)
		if err != nil {
			faults = errors.Join(faults, fmt.Errorf("%q: %w", text.Gist(e.Record.Title), err))
			continue
		}
		taken = append(taken, started.Pane)
		report.Started = append(report.Started, started)
	}
	return report, faults
}

func whyNotFound(sessions []join.Observed, id string) error {
	i := slices.IndexFunc(sessions, func(o join.Observed) bool { return o.ID == id || o.Thread == id && id != "" })
	if i < 0 {
		return fmt.Errorf("no past session has the id %q; `muster history` lists them", text.Line(id))
	}
	for _, o := range sessions {
		switch isOpen := o.Alive && (o.ID == sessions[i].ID || o.Thread == sessions[i].Thread && o.Thread != ""); {
		case isOpen && o.Pane.ID != "":
			return fmt.Errorf("that conversation is still open, in the pane %s; go there, or quit it first", o.Pane.ID)
		case isOpen:
			return errors.New("that conversation is still open; go there, or quit it first")
		}
	}
	if sessions[i].Resumed {
		return errors.New("a later session took that conversation up; `muster history` has its id")
	}
	return errors.New("that session had no conversation of its own; start a new one")
}

// resume uses none of the panes that are taken.
func (l Launcher) resume(ctx context.Context, e history.Entry, prompt string, taken []string) (Started, error) {
	r := e.Record
	spec := l.Providers.Get(r.Provider)
	if spec.Terminal == nil || !text.SafeID(r.Thread) {
		return Started{}, fmt.Errorf("muster does not know how to resume %s; use its own command", text.Line(string(r.Provider)))
	}
	if machine := proc.Elsewhere(r.Machine); machine != "" && !r.Ended {
		return Started{}, fmt.Errorf("it ran on %s; resume it there", machine)
	}
	args, dir := spec.Terminal.ComeBack(r)
	if err := checkDir(dir); err != nil {
		return Started{}, fmt.Errorf("%w, and its conversation belongs there; bring the folder back, as `muster new NAME` does a "+
			"worktree", err)
	}
	o, err := newOrder(r.Provider, spec.Home.Set(os.Environ(), r.Home))
	if err != nil {
		return Started{}, err
	}
	id := o.Row.ID
	o.Row = *r
	o.Row.ID, o.Row.Dir, o.Row.Preview, o.Row.Ended, o.Row.Quit = id, dir, "", false, false
	o.Args, o.Prompt = args, prompt
	// The agent's own session takes its title from there.
	if err := history.Add(l.Store, e); err != nil {
		return Started{}, err
	}
	window := e.Window
	window.Name = cmp.Or(window.Name, board.FolderName(dir))
	started := Started{Provider: r.Provider, Path: dir, Branch: git.Find(dir).Place.Branch, Thread: r.Thread, Window: window.Name}
	if !l.inTmux() {
		return started, l.takeTerminal(ctx, o, Report{Started: []Started{started}})
	}
	started.Pane, err = l.open(ctx, o, window, l.vacantPane(e, dir, taken))
	return started, err
}

// vacantPane returns the pane that a session has left, or one that was restored in its window's place, if only a shell waits there.
func (l Launcher) vacantPane(e history.Entry, dir string, taken []string) string {
	panes, _ := l.Asker.Tmux().Panes() // Opening a window fails the same way.
	panes = slices.DeleteFunc(panes, func(p tmux.Pane) bool {
		isRestored := e.Window.Name != "" && p.WindowName == e.Window.Name && p.Dir == dir && p.Server != e.Window.Server
		return p.Pane != e.Pane && !isRestored || p.ID == l.Asker.Pane.ID || slices.Contains(taken, p.ID)
	})
	for _, p := range panes {
		root, _ := proc.Lookup(p.PID)
		hasJob := slices.ContainsFunc(proc.All(), func(other proc.Info) bool { return other.Parent == p.PID })
		if proc.IsShell(root) && !hasJob {
			return p.ID
		}
	}
	return ""
}
