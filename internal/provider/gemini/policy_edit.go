package gemini

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"muster/internal/disk"
	"muster/internal/provider"
)

// A rule's pattern is matched against a call's arguments, as JSON with a NUL around each.
// Gemini drops a rule in which a quantifier follows a group, so an optional group ends in an empty choice.
const (
	pathStart = `\x00"file_path":"`
	pathEnd   = `"\x00`
	// plainPath is relative, and has none of the escapes that Gemini decodes.
	plainPath = `[^/"\\%][^"\\%]*`
	// anyFolders is the part of a relative path before its last name.
	anyFolders = `(?:[^/"][^"]*/|)`

	bothTools = `["write_file", "replace"]`
	// maxPattern keeps a pattern well under 2,000 instructions, past which Gemini drops its rule.
	maxPattern = 1500
	// maxBarred bounds the rules that each call is checked against.
	maxBarred = 2000
)

// pathChecker is Gemini's own check of where a path leads, which it otherwise makes only under auto_edit.
const pathChecker = `
[[safety_checker]]
toolName = ` + bothTools + `
priority = 901
checker = { type = "in-process", name = "allowed-path", required_context = ["environment"] }
`

// editRule allows or denies the calls of some tools whose path begins with a pattern.
type editRule struct {
	tools, path string
	allow       bool
}

func (r editRule) toml() string {
	decision := "decision = \"deny\"\npriority = 903\n" +
		`denyMessage = "This task may not edit an agent's settings, nor through a link. For another file, give its absolute path."`
	pattern := "(?i)" + pathStart + r.path
	if r.allow {
		decision = "decision = \"allow\"\npriority = 902"
		pattern = pathStart + r.path
	}
	return fmt.Sprintf("\n[[rule]]\ntoolName = %s\nargsPattern = %s\n%s\n", r.tools, provider.Quote(pattern), decision)
}

// editPolicy returns the rules that let a child edit under dir, and nowhere else.
// Gemini alone would also allow its own settings, and each folder that those include.
func editPolicy(ctx context.Context, dir string, b provider.Bounds) (string, error) {
	tree, err := surveyTree(ctx, disk.Resolve(dir))
	if err != nil {
		return "", err
	}
	for _, path := range b.Settings {
		tree.addSettings(path)
	}
	slices.Sort(tree.settingNames)
	tree.settingNames = slices.Compact(tree.settingNames)
	if count := len(tree.barred) + len(tree.settingNames); count > maxBarred {
		return "", fmt.Errorf("%s has too many links and settings (%d) to deny each; use a worktree or another provider", dir, count)
	}
	var policy strings.Builder
	for _, rule := range editRules(dir, tree, b.Names) {
		if len(rule.path) > maxPattern {
			return "", fmt.Errorf("a path in %s is too long for a rule; use another provider", dir)
		}
		policy.WriteString(rule.toml())
	}
	return policy.String() + pathChecker, nil
}

func editRules(dir string, tree editedTree, closedNames []string) []editRule {
	absolute := `(?:` + literalPath(dir) + `|` + literalPath(tree.root) + `)/`
	anyStart := `(?:` + absolute + `|\./|)`
	rules := []editRule{
		{tools: `"write_file"`, path: anyStart + plainPath + pathEnd, allow: true},
		// Gemini strips a leading @, and reads file: as a URL.
		{tools: bothTools, path: `(?:@|file:)`},
		{tools: bothTools, path: anyStart + anyFolders + `(?:\.\.|\.gemini|node_modules)[/"]`},
		// These would give a barred path another spelling.
		{tools: bothTools, path: `[^\x00]*/\.?/`},
	}
	for _, name := range closedNames {
		rules = append(rules, editRule{tools: bothTools, path: anyStart + anyFolders + literalPath(name) + `[/"]`})
	}
	// Given a relative path that does not exist, replace looks for a file of that name in all of the workspace.
	replaceStart := anyStart
	if includesFolders(dir) {
		replaceStart = absolute
	}
	rules = append(rules, editRule{tools: `"replace"`, path: replaceStart + plainPath + pathEnd, allow: true})
	for _, name := range tree.settingNames {
		rules = append(rules, editRule{tools: `"replace"`, path: anyFolders + literalPath(name) + pathEnd})
	}
	for _, path := range tree.barred {
		rules = append(rules, editRule{tools: bothTools, path: anyStart + literalPath(path) + `[/"]`})
	}
	return rules
}

// literalPath is the pattern of a path as it stands in JSON.
func literalPath(path string) string {
	return regexp.QuoteMeta(strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(path))
}

// includesFolders reports whether any settings may add folders to the workspace of a child in dir.
func includesFolders(dir string) bool {
	files := []string{
		filepath.Join(dir, projectFolder, "settings.json"),
		Provider{}.settingsFile().Path,
		cmp.Or(os.Getenv("GEMINI_CLI_SYSTEM_SETTINGS_PATH"), filepath.Join(systemFolder(), "settings.json")),
		cmp.Or(os.Getenv("GEMINI_CLI_SYSTEM_DEFAULTS_PATH"), filepath.Join(systemFolder(), "system-defaults.json")),
	}
	return slices.ContainsFunc(files, func(path string) bool {
		settings, _ := disk.ReadFile(path, disk.MaxLine)
		return bytes.Contains(settings, []byte(`"includeDirectories"`))
	})
}

// editedTree is what a child must not edit in its directory. It has no shell with which to make more links.
type editedTree struct {
	root string
	// barred are the links, the folders that could hide one, and the places that settings link to, relative to root.
	barred []string
	// settingNames are the base names of the files that hold settings.
	settingNames []string
}

func surveyTree(ctx context.Context, root string) (editedTree, error) {
	tree := editedTree{root: root}
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, unreadable error) error {
		below, _ := filepath.Rel(root, path)
		switch {
		case unreadable != nil && path == root:
			return unreadable
		case unreadable != nil:
			tree.barred = append(tree.barred, below)
		case strings.EqualFold(entry.Name(), projectFolder):
			tree.addSettings(path)
			if entry.IsDir() {
				return filepath.SkipDir
			}
		case path != root && entry.IsDir() && (entry.Name() == "node_modules" || entry.Name() == ".git"):
			// No child may edit there.
			return filepath.SkipDir
		case entry.Type() == fs.ModeSymlink:
			tree.barred = append(tree.barred, below)
		}
		return ctx.Err()
	})
	return tree, err
}

// addSettings notes the settings at a path, and wherever in the tree their links lead.
func (t *editedTree) addSettings(path string) {
	place := disk.Resolve(path)
	below, err := filepath.Rel(t.root, place)
	if err != nil || !filepath.IsLocal(below) || slices.Contains(t.barred, below) {
		return
	}
	t.barred = append(t.barred, below)
	// What cannot be listed here, Gemini's search cannot find.
	_ = filepath.WalkDir(place, func(path string, entry fs.DirEntry, unreadable error) error {
		switch {
		case unreadable != nil || entry.IsDir():
		case entry.Type() == fs.ModeSymlink:
			t.addSettings(path)
		default:
			t.settingNames = append(t.settingNames, entry.Name())
		}
		return nil
	})
}
