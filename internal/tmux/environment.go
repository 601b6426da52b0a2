package tmux

import (
	"os"
	"slices"
)

// Environment holds NAME=VALUE entries for the programs that tmux starts for muster.
// tmux would give them the server's environment, which may be older.
type Environment []string

// CurrentEnvironment takes from this process's environment what says where muster
// and the agents keep their files. homeVariables are the agents' own variables for that.
func CurrentEnvironment(homeVariables []string) Environment {
	var env Environment
	for _, name := range append([]string{"HOME", "PATH", "XDG_STATE_HOME", "XDG_CONFIG_HOME"}, homeVariables...) {
		value, set := os.LookupEnv(name)
		entry := name + "=" + value
		if set && !slices.Contains(env, entry) {
			env = append(env, entry)
		}
	}
	return env
}

// wrap returns a command line that runs argv with the entries set.
func (e Environment) wrap(argv ...string) []string { return slices.Concat([]string{"env"}, e, argv) }
