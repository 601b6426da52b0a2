package tmux

import (
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"
)

// literal keeps text from being expanded as a format.
func literal(text string) string { return strings.ReplaceAll(text, "#", "##") }

// quote makes text one word of a tmux command.
func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// silenced keeps tmux from showing a shell command's output or failure in a pane.
func silenced(shell string) string { return shell + " >/dev/null 2>&1 || true" }

// hookSet is one purpose's entry in several of tmux's hooks. A hook is an array,
// and a slot far above the user's own leaves theirs alone.
type hookSet struct {
	slot  int
	hooks []string
}

func (h hookSet) name(hook string) string { return hook + "[" + strconv.Itoa(h.slot) + "]" }

// option holds the set's shell command. That carries the whole PATH, and tmux takes only 16 KB in a call, so it is sent once.
func (h hookSet) option() string { return "@muster-run-" + strconv.Itoa(h.slot) }

// define gives the hooks of this slot their command.
func (h hookSet) define(env Environment, argv ...string) command {
	return command{"set-option", "-g", h.option(), shellquote.Join(env.wrap(argv...)...)}
}

// set makes the hooks run their command in silence when a format holds. Another format gives its last argument.
func (h hookSet) set(condition, argument string) (commands []command) {
	// The option may be unset by the time that a hook runs.
	program := "#{?" + h.option() + ",#{" + h.option() + "},true}"
	run := "run-shell -b " + quote(silenced(program+" "+argument))
	for _, hook := range h.hooks {
		commands = append(commands, command{"set-hook", "-g", h.name(hook), "if-shell -F " + quote(condition) + " " + quote(run)})
	}
	return commands
}

func (h hookSet) unset() (commands []command) {
	for _, hook := range h.hooks {
		commands = append(commands, command{"set-hook", "-gu", h.name(hook)})
	}
	return append(commands, command{"set-option", "-gu", h.option()})
}
