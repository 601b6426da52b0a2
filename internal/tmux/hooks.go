package tmux

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"muster/internal/board"

	"github.com/kballard/go-shellquote"
)

// literal keeps text from being expanded as a format.
func literal(text string) string { return strings.ReplaceAll(text, "#", "##") }

// quote makes text one word of a tmux command.
func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// withEnvironment prefixes a command with what says where muster and the agents
// keep their files. tmux would give it the server's environment, which may be older.
func withEnvironment(argv ...string) []string {
	words := []string{"env"}
	for _, name := range []string{"HOME", "PATH", "XDG_STATE_HOME", "XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME"} {
		if value, set := os.LookupEnv(name); set {
			words = append(words, name+"="+value)
		}
	}
	return append(words, argv...)
}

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
func (h hookSet) define(argv ...string) command {
	return command{"set-option", "-g", h.option(), shellquote.Join(withEnvironment(argv...)...)}
}

// set makes the hooks run their command in silence when a format holds. Another format gives its last argument.
func (h hookSet) set(condition, argument string) (commands []command) {
	run := "run-shell -b " + quote("#{?"+h.option()+",#{"+h.option()+"},true} "+argument+" >/dev/null 2>&1 || true")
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

const (
	// VisitedCommand is the argument that makes muster note a visit.
	VisitedCommand = "visited"
	unseenOption   = "@muster-unseen"
)

func visitHooks() hookSet {
	return hookSet{7301, []string{"window-pane-changed", "session-window-changed", "client-session-changed"}}
}

// AwaitVisits makes tmux run muster when the user next gets to one of the panes.
func (t Tmux) AwaitVisits(muster string, panes []string) error {
	commands := append(visitHooks().set("#{"+unseenOption+"}", "#{window_id}"), visitHooks().define(muster, VisitedCommand))
	for _, pane := range panes {
		commands = append(commands, command{"set-option", "-pq", "-t", pane, unseenOption, "1"})
	}
	_, err := t.run(commands...)
	return err
}

// Visited returns the awaited panes that a client is looking at, and awaits
// them no longer. The hooks go with the last of them.
func (t Tmux) Visited() (visited []board.Pane, err error) {
	clients, err := t.Clients()
	if err != nil {
		return nil, err
	}
	panes, err := t.Panes()
	var commands []command
	for _, p := range panes {
		if p.awaited && slices.ContainsFunc(clients, func(c Client) bool { return c.Pane == p.ID }) {
			visited, commands = append(visited, p.Pane), append(commands, command{"set-option", "-pu", "-t", p.ID, unseenOption})
		}
	}
	if len(visited) == 0 {
		return nil, err
	}
	// tmux itself looks for others, so that one awaited just now keeps its hooks.
	var unset []string
	for _, c := range visitHooks().unset() {
		unset = append(unset, strings.Join(c, " "))
	}
	const noneAwaited = "#{==:#{S:#{W:#{P:#{" + unseenOption + "}}}},}"
	_, err = t.run(append(commands, command{"if-shell", "-F", noneAwaited, strings.Join(unset, " ; ")})...)
	return visited, err
}
