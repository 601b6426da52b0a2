package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/term"

	"muster/internal/board"
	"muster/internal/git"
	"muster/view"
)

// Diff spools the text to a file, so that it takes no memory however long it is read.
func (e effects) Diff(card *board.Card, task string) (tea.ExecCommand, error) {
	spool, err := os.CreateTemp("", "muster-diff-")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(spool.Name()) // It lasts while it is open.
	command, colour := git.Pager(context.Background())
	err = e.writeDiff(&view.PatchWriter{Out: spool, Colour: colour && os.Getenv("NO_COLOR") == ""}, card, task)
	if size, _ := spool.Seek(0, io.SeekCurrent); err != nil || size == 0 {
		return nil, errors.Join(err, spool.Close())
	}
	return &pager{command: command, text: spool, inPane: e.client == ""}, nil
}

func (e effects) writeDiff(out io.Writer, card *board.Card, task string) error {
	if task == "" {
		return git.Review(context.Background(), card.Path, out)
	}
	notes, err := e.service().Diff(task, out, true)
	if err != nil || len(notes) == 0 {
		return err
	}
	_, err = fmt.Fprintln(out, strings.Join(notes, "\n"))
	return err
}

// pager shows a text in the dashboard's own terminal, with a shell command of the user's.
type pager struct {
	ownTerminal
	command string
	text    *os.File
	inPane  bool
}

func (p *pager) Run() error {
	defer p.text.Close()
	cmd := exec.Command("/bin/sh", "-c", p.command)
	cmd.Env = append(os.Environ(), "LESS=-R "+os.Getenv("LESS")+" -+F", "LV="+cmp.Or(os.Getenv("LV"), "-c"))
	cmd.Stdin = p.paddedText()
	return inTerminal(cmd, "the pager", p.command, p.inPane)
}

// paddedText is longer than the screen. Many pagers leave at once after a shorter text, which the dashboard would then cover.
func (p *pager) paddedText() io.Reader {
	_, height, _ := term.GetSize(os.Stdout.Fd())
	start := make([]byte, 64<<10)
	n, _ := p.text.ReadAt(start, 0)
	padding := strings.Repeat("\n", max(height+1-bytes.Count(start[:n], []byte("\n")), 0))
	return io.MultiReader(io.NewSectionReader(p.text, 0, math.MaxInt64), strings.NewReader(padding))
}
