package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"

	"muster/internal/provider/all"
)

// source is a file of the product, as opposed to one of its tests or their rig.
type source struct {
	path string
	text []byte
	tree *ast.File
}

func within(file string, dirs ...string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return file == dir || strings.HasPrefix(file, dir+"/") })
}

func productSources(t *testing.T) []source {
	var sources []source
	err := fs.WalkDir(os.DirFS("."), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (within(name, "test", "internal/tools") || name != "." && name[0] == '.'):
			return fs.SkipDir
		case !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		text, err := os.ReadFile(name)
		if err != nil {
			return err
		}
		tree, err := parser.ParseFile(token.NewFileSet(), name, text, 0)
		sources = append(sources, source{name, text, tree})
		return err
	})
	if err != nil || len(sources) < 100 {
		t.Fatalf("%d files: %v", len(sources), err)
	}
	return sources
}

// providerDirs are the packages of the single providers.
func providerDirs() (dirs []string) {
	for _, name := range all.Providers().Names() {
		dirs = append(dirs, "internal/provider/"+string(name))
	}
	return dirs
}

// withoutHelp returns a file's text with the help of its commands blanked out.
func (s source) withoutHelp() string {
	text := slices.Clone(s.text)
	ast.Inspect(s.tree, func(node ast.Node) bool {
		if field, ok := node.(*ast.KeyValueExpr); ok {
			if key, ok := field.Key.(*ast.Ident); ok && slices.Contains([]string{"Short", "Long", "Example"}, key.Name) {
				clear(text[field.Pos()-s.tree.FileStart : field.End()-s.tree.FileStart])
			}
		}
		return true
	})
	return string(text)
}

func TestOnlyProvidersNameAnAgent(t *testing.T) {
	exempt := append(providerDirs(), "internal/provider/all", "detector/claude", "detector/pi")
	exempt = append(exempt, "internal/demo", "internal/actor", "view/help.go")
	for _, s := range productSources(t) {
		if within(s.path, exempt...) {
			continue
		}
		for number, line := range strings.Split(s.withoutHelp(), "\n") {
			for _, name := range all.Providers().Names() {
				if slices.Contains(wordsOf(line), string(name)) {
					t.Errorf("%s:%d names %s", s.path, number+1, name)
				}
			}
		}
	}
}

// wordsOf splits a line, and names in camel case too, into lower-case words. It also joins neighbours, as in OpenCode.
func wordsOf(line string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range line {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	words := strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) })
	for i := range max(len(words)-1, 0) {
		words = append(words, words[i]+words[i+1])
	}
	return words
}

// layers lists every package of the product. Each may import only those on earlier lines.
func layers() [][]string {
	return [][]string{
		{"internal/colour", "internal/disk", "internal/homes", "internal/text"},
		{"internal/config", "internal/lenient", "internal/proc"},
		{"internal/session"},
		{"internal/board"},
		{"internal/git", "internal/join", "internal/remote", "internal/store", "internal/tmux", "internal/toolcall"},
		{"detector", "internal/checks", "internal/confedit", "internal/history", "internal/ledger", "internal/pulls", "internal/transcript",
			"internal/worktree"},
		{"detector/claude", "detector/pi", "internal/provider"},
		{"internal/provider/commandhook"},
		providerDirs(),
		{"internal/provider/all"},
		{"internal/socket", "internal/review"},
		{"internal/relay"},
		{"hookrecv", "indexer", "internal/panes", "internal/detail", "internal/setup", "internal/wake"},
		{"internal/alive", "internal/answer", "internal/delegate/run"},
		{"internal/delegate", "internal/launch", "internal/landing", "internal/actor"},
		{"internal/delegate/mcp", "internal/feed", "internal/demo", "internal/talk"},
		{"internal/attention", "view"},
		{"model"},
		{"internal/cli"},
		{"."},
	}
}

func TestImportsRunOneWay(t *testing.T) {
	layerOf := func(dir string) int {
		return slices.IndexFunc(layers(), func(dirs []string) bool { return slices.Contains(dirs, dir) })
	}
	particular := append(providerDirs(), "internal/provider/all", "detector/claude", "detector/pi")
	mayPick := append(providerDirs(), ".", "internal/provider/all", "internal/demo", "internal/actor")
	for _, s := range productSources(t) {
		from := path.Dir(s.path)
		if layerOf(from) < 0 {
			t.Errorf("%s is in a package that has no layer", s.path)
			continue
		}
		for _, spec := range s.tree.Imports {
			quoted, _ := strconv.Unquote(spec.Path.Value)
			to, ours := strings.CutPrefix(quoted, "muster/")
			if !ours {
				continue
			}
			upwards := layerOf(to) < 0 || layerOf(to) >= layerOf(from)
			picks := within(to, particular...) && !within(from, mayPick...)
			// The screen is drawn from a snapshot alone.
			reachesOut := within(from, "model", "view") && !within(to, "view", "internal/board", "internal/session", "internal/text")
			if upwards || picks || reachesOut {
				t.Errorf("%s imports %s", s.path, to)
			}
		}
	}
}
