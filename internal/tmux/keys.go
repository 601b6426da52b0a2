package tmux

import (
	"strings"

	"github.com/kballard/go-shellquote"
)

// BindCommand is the argument that makes muster bind its keys.
const BindCommand = "bind-keys"

// Key is a key of the prefix table that tmux leaves free, and the arguments that it runs muster with.
type Key struct{ Name, Args string }

// Keys lists muster's keys.
func Keys() []Key {
	return []Key{{"a", "sidebar"}, {"A", "popup"}, {"g", "next"}, {"G", "next --back"}}
}

func (k Key) tail() string { return " " + k.Args + " --client " }

// bound reports whether a key does anything, and whether that is muster's doing.
func (t Tmux) bound(k Key) (bound, ours bool) {
	binding, err := t.run(command{"list-keys", "-T", "prefix", k.Name})
	return err == nil && binding != "", strings.Contains(binding, k.tail())
}

// Bind binds the keys that are free, and returns those that the user has taken.
func (t Tmux) Bind(muster string) (taken []Key, err error) {
	for _, k := range Keys() {
		if bound, ours := t.bound(k); bound && !ours {
			taken = append(taken, k)
			continue
		}
		run := literal(shellquote.Join(muster)) + k.tail() + "#{q:client_name}"
		if _, err := t.run(command{"bind-key", "-N", "muster " + k.Args, "-T", "prefix", k.Name, "run-shell", "-b", run}); err != nil {
			return nil, err
		}
	}
	return taken, nil
}

// Unbind takes muster's keys and hooks out of a running server.
func (t Tmux) Unbind() error {
	commands := visitHooks().unset()
	for _, k := range Keys() {
		if _, ours := t.bound(k); ours {
			commands = append(commands, command{"unbind-key", "-T", "prefix", k.Name})
		}
	}
	if _, err := t.run(commands...); err != nil {
		return err
	}
	return t.CloseSidebar()
}

// ConfigLine is the line of tmux.conf that binds the keys.
func ConfigLine(muster string) string {
	return "run-shell " + quote(literal(shellquote.Join(muster, BindCommand))+" || true")
}

// ConfigBinary returns the binary that a ConfigLine runs.
func ConfigBinary(line string) string {
	words, _ := shellquote.Split(line)
	if len(words) > 1 {
		words, _ = shellquote.Split(strings.ReplaceAll(words[1], "##", "#"))
	}
	return append(words, "")[0]
}
