// Command muster is a tmux dashboard for coding agents and their workflows.
package main

import (
	"os"

	"muster/internal/cli"
	"muster/internal/colour"
	"muster/internal/provider/all"
)

// version is set by the linker.
var version = "dev"

func main() {
	colour.Restore()
	os.Exit(cli.Main(version, all.Providers()))
}
