// Command man writes muster's man pages and shell completions under the directory that it is given.
package main

import (
	"errors"
	"log"
	"os"
	"path/filepath"

	"github.com/spf13/cobra/doc"

	"muster/internal/cli"
	"muster/internal/provider/all"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: man DIRECTORY")
	}
	root := cli.Root("", all.Providers())
	root.DisableAutoGenTag = true
	pages := filepath.Join(os.Args[1], "man")
	completions := filepath.Join(os.Args[1], "completions")
	err := errors.Join(
		os.MkdirAll(pages, 0o755),
		os.MkdirAll(completions, 0o755),
		doc.GenManTree(root, &doc.GenManHeader{Source: "muster", Manual: "muster manual"}, pages),
		root.GenBashCompletionFileV2(filepath.Join(completions, "muster.bash"), true),
		root.GenZshCompletionFile(filepath.Join(completions, "_muster")),
		root.GenFishCompletionFile(filepath.Join(completions, "muster.fish"), true))
	if err != nil {
		log.Fatal(err)
	}
}
