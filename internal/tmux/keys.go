package tmux

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
)

// BindCommand is the argument that makes muster bind its keys.
const BindCommand = "bind-keys"

const (
	clientArgs     = " --client #{q:client_name}"
	notePrefix     = "muster "
	sidebarCommand = "sidebar"
)

// Key is one of muster's actions, and its key in the prefix table.
type Key struct {
	// Name is empty if the action has no key.
	Name string
	// Default is the key that it has when nothing is in the way.
	Default string
	// Args are what it runs muster with.
	Args string
}

// pair is two actions that share a letter: the second has its capital.
type pair struct {
	args [2]string
	// letters are in order of preference. tmux 3.2 to 3.8 bind none of them, except that 3.8 has g.
	letters []string
}

func pairs() []pair {
	return []pair{
		{args: [2]string{sidebarCommand, "popup"}, letters: []string{"a", "v", "b", "y", "h", "k", "M-a"}},
		{args: [2]string{"next", "next --back"}, letters: []string{"g", "u", "j", "k", "h", "y", "M-g"}},
	}
}

func withCapital(letter string) [2]string {
	last := len(letter) - 1
	return [2]string{letter, letter[:last] + strings.ToUpper(letter[last:])}
}

// prefixTable holds each bound key, with muster's arguments if muster bound it, and "" if anyone else did.
type prefixTable map[string]string

func (p prefixTable) taken(name string) bool {
	args, bound := p[name]
	return bound && args == ""
}

// choose depends only on the keys of others, so the same configuration always gives the same keys.
func (p prefixTable) choose() (keys []Key) {
	taken := func(name string) bool {
		return p.taken(name) || slices.ContainsFunc(keys, func(k Key) bool { return k.Name == name })
	}
	for _, pair := range pairs() {
		defaults := withCapital(pair.letters[0])
		names := defaults
		for _, letter := range pair.letters {
			both := withCapital(letter)
			if !taken(both[0]) && !taken(both[1]) {
				names = both
				break
			}
		}
		for i, name := range names {
			if taken(name) {
				name = ""
			}
			keys = append(keys, Key{Name: name, Default: defaults[i], Args: pair.args[i]})
		}
	}
	return keys
}

func (t Tmux) prefixTable() (prefixTable, error) {
	// tmux 3.7 prints nothing when a listing has one line, so ask about neither one key nor one table.
	listing, err := t.run(command{"list-keys"})
	if err != nil {
		return nil, err
	}
	if listing == "" {
		return nil, errors.New("tmux lists no keys, so none is known to be free")
	}
	table := prefixTable{}
	bindingLine := regexp.MustCompile(`(?m)^bind-key +(?:-r +)?-T prefix +(\S+)`)
	for _, binding := range bindingLine.FindAllStringSubmatch(listing, -1) {
		table[binding[1]] = ""
	}
	if !strings.Contains(listing, clientArgs) || len(table) == 0 {
		return table, nil
	}
	// Only the note tells muster's bindings from those by which the user runs muster.
	notes, err := t.run(command{"list-keys", "-aN", "-P", "", "-T", "prefix"})
	noteLine := regexp.MustCompile(`(?m)^ *(\S+) +` + notePrefix + `(.*)$`)
	for _, note := range noteLine.FindAllStringSubmatch(notes, -1) {
		name, args := note[1], note[2]
		ours := regexp.MustCompile(`-T prefix +` + regexp.QuoteMeta(name) + ` .* ` + regexp.QuoteMeta(args+clientArgs))
		if ours.MatchString(listing) {
			table[name] = args
		}
	}
	return table, err
}

// DefaultKeys lists muster's keys as they are when nothing is in the way.
func DefaultKeys() []Key { return prefixTable{}.choose() }

// Keys lists muster's keys as the server has them now.
func (t Tmux) Keys() ([]Key, error) {
	table, err := t.prefixTable()
	keys := table.choose()
	for i, k := range keys {
		if table[k.Name] == k.Args {
			continue
		}
		keys[i].Name = ""
		if table[k.Default] == k.Args {
			keys[i].Name = k.Default
		}
	}
	return keys, err
}

// Bind gives each action a key that nobody else has bound, and returns them.
func (t Tmux) Bind(muster string) ([]Key, error) {
	table, err := t.prefixTable()
	if err != nil {
		return nil, err
	}
	keys := table.choose()
	commands := table.unbind()
	for _, k := range keys {
		run := literal(shellquote.Join(muster)) + " " + k.Args + clientArgs
		if k.Args == sidebarCommand {
			run += " --focus"
		}
		// A default that is free keeps its meaning, even when its pair has moved.
		for _, name := range slices.Compact([]string{k.Name, k.Default}) {
			if name != "" && !table.taken(name) {
				commands = append(commands, command{"bind-key", "-N", notePrefix + k.Args, "-T", "prefix", name, "run-shell", "-b", run})
			}
		}
	}
	if len(commands) > 0 {
		_, err = t.run(commands...)
	}
	return keys, err
}

// BindAtLoad is Bind for a configuration that is still being read. A later line
// or a plugin may yet claim a key, so tmux is asked to run Rebind a moment later.
func (t Tmux) BindAtLoad(muster string) error {
	keys, err := t.Bind(muster)
	if err != nil {
		return err
	}
	again := shellquote.Join(muster, BindCommand, keyNames(keys))
	_, err = t.run(command{"run-shell", "-b", "sleep 1; " + silenced(literal(again))})
	return err
}

// Rebind binds again if the keys that BindAtLoad chose are no longer the ones to choose.
func (t Tmux) Rebind(muster, chosen string) error {
	table, err := t.prefixTable()
	if err != nil || keyNames(table.choose()) == chosen {
		return err
	}
	_, err = t.Bind(muster)
	return err
}

func keyNames(keys []Key) string {
	var names []string
	for _, k := range keys {
		names = append(names, k.Name)
	}
	return strings.Join(names, ",")
}

func (p prefixTable) unbind() (commands []command) {
	for name, args := range p {
		if args != "" {
			commands = append(commands, command{"unbind-key", "-T", "prefix", name})
		}
	}
	return commands
}

// ConfigLine is the line of tmux.conf that binds the keys.
func ConfigLine(muster string) string {
	return "run-shell " + quote(literal(shellquote.Join(muster, BindCommand))+" || true")
}

// ConfigBinary returns the binary that a ConfigLine runs.
func ConfigBinary(line string) string {
	words, _ := shellquote.Split(line)
	if len(words) > 1 {
		// The second word is the shell command that run-shell is given.
		words, _ = shellquote.Split(strings.ReplaceAll(words[1], "##", "#"))
	}
	if len(words) == 0 {
		return ""
	}
	return words[0]
}
