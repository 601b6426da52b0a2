package tmux

import (
	"errors"
	"os"
	"slices"
	"strings"
)

// literal keeps text from being expanded as a format.
func literal(text string) string { return strings.ReplaceAll(text, "#", "##") }

// environment passes on what says where muster and the agents keep their files.
// A new pane otherwise has the server's environment, which may be older.
func environment() (flags []string) {
	for _, name := range []string{"HOME", "PATH", "XDG_STATE_HOME", "XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME"} {
		if value, set := os.LookupEnv(name); set {
			flags = append(flags, "-e", name+"="+value)
		}
	}
	return flags
}

// OpenWindow runs a program in a new window of the asker's session. With more
// than one word, tmux runs it without a shell.
func OpenWindow(asker Asker, name string, argv ...string) error {
	if asker.Pane.Server.Socket == "" {
		return errors.New("muster is not running in tmux")
	}
	t := Tmux{asker.Pane.Server.Socket}
	clients, err := t.Clients()
	if err != nil {
		return err
	}
	open := command{"new-window", "-n", literal(name)}
	if client, attached := asker.among(clients, asker.Pane.Server); attached {
		open = append(open, "-t", client.Session+":")
	}
	_, err = t.run(slices.Concat(open, environment(), []string{"--"}, argv))
	return err
}
