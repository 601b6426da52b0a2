package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"muster/internal/board"
	"muster/internal/review"
	"muster/internal/text"
	"muster/model"
	"muster/view"
)

// dashboardEditor implements model.Editor.
type dashboardEditor struct{ effects }

func (d dashboardEditor) Edit(draft string) model.Editing {
	withoutLastLineEnd := func(saved string) string { return strings.TrimSuffix(text.LineFeeds(saved), "\n") }
	return &editing{inPane: d.client == "", name: "prompt.md", text: draft, result: withoutLastLineEnd}
}

func (d dashboardEditor) Review(card *board.Card, task string) (model.Editing, error) {
	var diff strings.Builder
	if err := d.writeDiff(&view.PatchWriter{Out: &diff}, card, task); err != nil || diff.Len() == 0 {
		return nil, err
	}
	r := review.New(diff.String())
	return &editing{inPane: d.client == "", name: "review.txt", text: r.Quoted(), result: r.Prompt}, nil
}

// editing has the user's editor change a text, in the dashboard's own terminal.
type editing struct {
	ownTerminal
	inPane     bool
	name, text string
	// result makes a prompt of what was saved.
	result func(saved string) string
}

// Text implements model.Editing.
func (e *editing) Text() string { return e.result(e.text) }

// Run keeps what was saved even if the editor fails.
func (e *editing) Run() error {
	dir, err := os.MkdirTemp("", "muster-")
	if err != nil {
		return err
	}
	path := filepath.Join(dir, e.name)
	if err := os.WriteFile(path, []byte(e.text), 0o600); err != nil {
		return errors.Join(err, os.RemoveAll(dir))
	}
	editor := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), "vi")
	cmd := exec.Command("/bin/sh", "-c", editor+` "$@"`, "muster", path)
	cmd.Stdin = os.Stdin
	failure := inTerminal(cmd, "the editor", editor, e.inPane)
	saved, err := os.ReadFile(path)
	if err != nil {
		return errors.Join(failure, err)
	}
	decoded, err := text.Decode(saved)
	if err != nil {
		return fmt.Errorf("%s, which is kept, is not text: %w", path, err)
	}
	e.text = decoded
	return errors.Join(failure, os.RemoveAll(dir))
}
