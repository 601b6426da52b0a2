// Command muster is a tmux dashboard for coding agents and their workflows.
package main

import (
	"os"
	"slices"

	"muster/hookrecv"
	"muster/internal/cli"
	"muster/internal/provider"
	"muster/internal/provider/all"
)

// version is set by the linker.
var version = "dev"

func main() { run(all.Providers()) }

func run(providers provider.Set) {
	// Agents wait for the hook on every tool call, and exit code 2 would block
	// the call, so it bypasses the command tree and its errors.
	if len(os.Args) > 1 && os.Args[1] == "hook" && !asksForHelp(os.Args[2:]) {
		hookrecv.Hook(providers, os.Args[2:], os.Stdin)
		return
	}
	os.Exit(cli.Main(version, providers))
}

func asksForHelp(args []string) bool {
	return slices.Contains(args, "--help") || slices.Contains(args, "-h")
}
