// Package homes says where programs keep their configuration. A provider describes
// its agent's with InHome or InConfig.
package homes

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Home is a configuration directory, which a variable can move.
type Home struct {
	// Variable names a folder that takes the place of inHome, which is relative to HOME.
	Variable string
	inHome   string
	// below is a folder under either.
	below string
}

// InHome is a folder of HOME, unless the variable names another.
func InHome(variable, folder string) Home { return Home{Variable: variable, inHome: folder} }

// InMovableHome is a folder of HOME, or of the one that the variable puts in HOME's place.
func InMovableHome(variable, folder string) Home { return Home{Variable: variable, below: folder} }

// InConfig is a folder of XDG_CONFIG_HOME, which command-line programs follow on macOS too.
func InConfig(folder string) Home {
	return Home{Variable: "XDG_CONFIG_HOME", inHome: ".config", below: folder}
}

// Config returns XDG_CONFIG_HOME.
func Config() string { return InConfig("").Dir() }

// Dir returns the directory as this process's environment has it.
func (h Home) Dir() string {
	dir := h.find(os.Getenv)
	if absolute, err := filepath.Abs(dir); err == nil {
		return absolute
	}
	return dir
}

// DirIn returns the directory as another process's environment has it. It is relative if that does not say.
func (h Home) DirIn(environment []string) string {
	return h.find(func(name string) string {
		for _, entry := range environment {
			if value, found := strings.CutPrefix(entry, name+"="); found {
				return value
			}
		}
		return ""
	})
}

// Set returns an environment in which the directory is dir. It names none where that is the usual one,
// since a program may keep other files elsewhere once it is named.
func (h Home) Set(environment []string, dir string) []string {
	if dir == "" || h.DirIn(environment) == dir {
		return environment
	}
	environment = slices.DeleteFunc(environment, func(entry string) bool { return strings.HasPrefix(entry, h.Variable+"=") })
	if h.DirIn(environment) == dir {
		return environment
	}
	return append(environment, h.Variable+"="+filepath.Clean(strings.TrimSuffix(dir, h.below)))
}

func (h Home) find(getenv func(string) string) string {
	if moved := getenv(h.Variable); moved != "" {
		return filepath.Join(moved, h.below)
	}
	return filepath.Join(getenv("HOME"), h.inHome, h.below)
}
