package tmux

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/kballard/go-shellquote"
)

// OpenWindow runs a program in a new window of the asker's session. With more
// than one word, tmux runs it without a shell.
func OpenWindow(asker Asker, env Environment, name string, argv ...string) error {
	if asker.Pane.Server.Socket == "" {
		return errors.New("muster is not running in tmux")
	}
	open := command{"new-window", "-n", literal(name)}
	if client, err := asker.Find(); err == nil {
		open = append(open, "-t", client.Session+":")
	}
	_, err := asker.Tmux().run(slices.Concat(open, command{"--"}, env.wrap(argv...)))
	return err
}

// Popup runs a program in a popup on a client, until it exits.
func (t Tmux) Popup(ctx context.Context, client Client, env Environment, argv ...string) error {
	const widest, margin = 150, 4
	width := min(client.width-margin, widest)
	_, err := t.runUntil(ctx, command{
		"display-popup", "-E", "-c", client.Name, "-w", strconv.Itoa(width), "-h", "85%",
		"exec " + shellquote.Join(env.wrap(argv...)...),
	})
	return err
}
