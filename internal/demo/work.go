package demo

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"syscall"

	"muster/internal/board"
	"muster/internal/disk"
	"muster/internal/landing"
	"muster/internal/proc"
	"muster/internal/provider/claude"
	"muster/internal/provider/codex"
	"muster/internal/provider/opencode"
	"muster/internal/session"
	"muster/internal/text"
)

// Offer returns the agents that the user can start, and the story's repository.
func (w World) Offer() ([]session.Provider, string) {
	return []session.Provider{claude.Name, codex.Name}, filepath.Join(w.player.root, "src", "shop")
}

// Start plays the same short job in a new worktree, whatever the prompt says.
func (w World) Start(work board.Work) (news string, err error) {
	name := text.NameFor(cmp.Or(work.Name, work.Prompt))
	if name == "" || len(work.Providers) != 1 {
		return "", errors.New("the demo takes a prompt and one agent")
	}
	return "Started " + name + ".", w.cue(func(p *player) error {
		if p.hasWorktree(name) {
			return fmt.Errorf("%s is taken; give another name", name)
		}
		dir := filepath.Join(p.root, "src", name)
		p.git(p.shop(), "worktree", "add", "-B", name, dir)
		p.lead(work.Providers[0], fmt.Sprint("work-", len(p.leads)), dir).doJob(name, cmp.Or(work.Prompt, name))
		return nil
	})
}

func (p *player) hasWorktree(name string) bool {
	return name == "main" || disk.Stat(filepath.Join(p.root, "src", name)).Exists()
}

func (l lead) doJob(name, prompt string) {
	const test call = "Bash go test ./..."
	file := "export/" + name + ".go"
	start := l.second()
	l.prompt(start, map[session.Provider]string{claude.Name: opus, codex.Name: gpt}[l.Provider], prompt)
	l.work(start, start+3, "Read export/rows.go", call("Write "+file))
	l.at(start+2, func() { l.edit(l.Dir, file, "Code", "Rate") })
	l.ask(start+3, test, func(at int, allowed bool) {
		l.transcript().add(at, l.transcript().format.returned(test))
		l.toolHook(at, "PostToolUse", test)
		if allowed {
			l.stop(at+1, "Added it. The tests pass.")
		} else {
			l.stop(at, "Added it, but did not run the tests.")
		}
	})
}

// Lander returns the real one, made blind to agents at rest: they have no windows for it to close.
func (w World) Lander(lander landing.Lander) landing.Lander {
	whole := lander.Board
	lander.Board = func() board.Snapshot {
		snapshot := whole()
		snapshot.Cards = slices.DeleteFunc(slices.Clone(snapshot.Cards), func(card *board.Card) bool { return card.Busy() == nil })
		return snapshot
	}
	return lander
}

// Close ends the sessions in a worktree, if that has been removed.
func (w World) Close(report landing.Report) error {
	return w.cue(func(p *player) error {
		for _, l := range p.leads {
			if !report.Removed || disk.Resolve(l.Dir) != report.Path {
				continue
			}
			if l.Provider != opencode.Name {
				l.event(p.second(), "SessionEnd", `"reason":"prompt_input_exit"`)
			}
			proc.Signal(l.Process, syscall.SIGTERM)
		}
		return nil
	})
}
