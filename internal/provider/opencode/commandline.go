package opencode

import (
	"net/url"
	"slices"
	"strings"

	"muster/internal/lenient"
)

// commandLine is the arguments of an opencode process.
type commandLine []string

// subcommand returns the first word that says how opencode runs, or "". Later ones are a prompt's.
func (c commandLine) subcommand() string {
	for i, word := range c {
		isValue := i > 0 && slices.Contains([]string{"--prompt", "--agent", "--title", "--dir"}, c[i-1])
		if !isValue && slices.Contains([]string{"serve", "web", "attach", "run"}, word) {
			return word
		}
	}
	return ""
}

// option returns the value of the option with one of some names, or "".
func (c commandLine) option(names ...string) string {
	for i, word := range c {
		name, value, joined := strings.Cut(word, "=")
		switch {
		case !slices.Contains(names, name):
		case joined:
			return value
		case i+1 < len(c):
			return c[i+1]
		}
	}
	return ""
}

// attachesTo reports whether this is a terminal of a server, as far as their ports tell.
func (c commandLine) attachesTo(server commandLine) bool {
	if c.subcommand() != "attach" {
		return false
	}
	port := server.option("--port")
	if port == "" || port == "0" {
		return true
	}
	return !slices.ContainsFunc(c, func(word string) bool {
		address, err := url.Parse(word)
		return err == nil && address.Port() != "" && address.Port() != port
	})
}

// reopens returns the thread that it was told to go on with, or "".
func (c commandLine) reopens() string {
	if slices.Contains(c, "--fork") {
		return ""
	}
	return lenient.ID(c.option("--session", "-s"))
}
