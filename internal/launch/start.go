package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"unicode/utf8"

	"muster/internal/board"
	"muster/internal/git"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/text"
	"muster/internal/worktree"
)

// MaxPrompt is a little less than Linux allows for one argument.
const MaxPrompt = 120 << 10

// Installed lists the agents that can be started, and are on PATH.
func (l Launcher) Installed() []session.Provider {
	return l.Providers.With(func(p *provider.Spec) bool {
		_, err := exec.LookPath(string(p.Name))
		return p.Terminal != nil && err == nil
	}).Names()
}

// seat is an order with its window, and the way back from its worktree.
type seat struct {
	order
	name string
	undo func() error
}

// CheckPrompt refuses one that no agent could be given.
func CheckPrompt(prompt string) error {
	switch {
	case len(prompt) > MaxPrompt:
		return fmt.Errorf("the prompt is longer than %d KB; put the material in a file and name it", MaxPrompt>>10)
	case !utf8.ValidString(prompt) || strings.ContainsRune(prompt, 0):
		return errors.New("the prompt is not UTF-8 text")
	}
	return nil
}

// Start gives each provider a worktree, a window and the prompt. What it cannot start leaves nothing behind.
func (l Launcher) Start(ctx context.Context, w board.Work) (report Report, err error) {
	if err := l.Providers.OnlyAPerson("start an agent", l.Store); err != nil {
		return report, err
	}
	seats, err := l.orders(w)
	if err != nil {
		return report, err
	}
	defer func() {
		for _, s := range seats[len(report.Started):] {
			err = errors.Join(err, s.undo())
		}
	}()
	if report.Notes, err = l.place(w, seats); err != nil {
		return report, err
	}
	for _, s := range seats {
		started := Started{Provider: s.Row.Provider, Path: s.Row.Dir, Branch: git.Find(s.Row.Dir).Place.Branch, Window: s.name}
		if !l.inTmux() {
			report.Started = append(report.Started, started)
			return report, l.takeTerminal(ctx, s.order, report)
		}
		if started.Pane, err = l.open(ctx, s.order, board.Window{Name: s.name}, ""); err != nil {
			return report, err
		}
		report.Started = append(report.Started, started)
	}
	if w.Focus {
		return report, l.focus(report)
	}
	return report, nil
}

// orders checks all that can be checked without git.
func (l Launcher) orders(w board.Work) (seats []seat, err error) {
	known := l.Providers.With(func(p *provider.Spec) bool { return p.Terminal != nil }).Names()
	switch {
	case len(w.Providers) == 0:
		return nil, fmt.Errorf("name the agent to start: %s", provider.List(known, "or"))
	case CheckPrompt(w.Prompt) != nil:
		return nil, CheckPrompt(w.Prompt)
	case w.Here && w.Base != "":
		return nil, errors.New("a base is where a new worktree starts; give none to start the agent here")
	}
	for i, name := range w.Providers {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("muster cannot start %q; choose %s", text.Gist(string(name)), provider.List(known, "or"))
		}
		if slices.Contains(w.Providers[:i], name) {
			return nil, fmt.Errorf("%s is named twice", name)
		}
		o, err := newOrder(name, os.Environ())
		if err != nil {
			return nil, err
		}
		o.Row.Dir, o.Row.Title, o.Args = w.Dir, text.Line(w.Prompt), w.Args
		if strings.TrimSpace(w.Prompt) != "" {
			o.Prompt = w.Prompt
		}
		seats = append(seats, seat{order: o, undo: func() error { return nil }})
	}
	if err := checkDir(w.Dir); err != nil {
		return nil, fmt.Errorf("%w; start from one that exists", err)
	}
	return seats, l.checkPlace(len(seats))
}

// place names the seats, and gives each its worktree. It returns what there is to say of those.
func (l Launcher) place(w board.Work, seats []seat) (notes []string, err error) {
	name := cmp.Or(w.Name, text.NameFor(w.Prompt))
	endings := []string{""}
	if len(seats) > 1 {
		endings = nil
		for _, s := range seats {
			endings = append(endings, "-"+string(s.Row.Provider))
		}
	}
	for i := range seats {
		seats[i].name = text.Line(name) + endings[i]
	}
	if w.Here {
		return nil, nil
	}
	project, err := worktree.FindProject(w.Dir)
	switch outside := errors.Is(err, worktree.ErrNoRepository); {
	case outside && w.Base != "":
		return nil, fmt.Errorf("%s is not in a git repository, so no base applies; give none", text.Line(w.Dir))
	case outside:
		return []string{"This folder is not in git, so no worktree was made."}, nil
	case err != nil:
		return nil, err
	case w.Name == "":
		name = project.FreeName(name, endings...)
	}
	for i := range seats {
		s := &seats[i]
		s.name = name + endings[i]
		tree, undo, err := project.Open(s.name, w.Base, w.Dir)
		if err != nil {
			return nil, err
		}
		s.Worktree, s.Row.Dir, s.undo = &tree, tree.Path, undo
	}
	if !seats[0].Worktree.Unprepared() {
		return nil, nil
	}
	return l.Store.SayOnce("missing "+git.Find(project.Source).Place.Repo, func() string { return worktree.Missing(project.Source) }), nil
}
