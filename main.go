// Command muster is a tmux dashboard for coding agents and their workflows.
package main

import (
	"os"

	"muster/internal/cli"
	"muster/internal/provider/all"
)

// version is set by the linker.
var version = "dev"

func main() { os.Exit(cli.Main(version, all.Providers())) }
