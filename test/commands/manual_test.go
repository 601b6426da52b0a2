package commands

import (
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"muster/internal/cli"
	"muster/internal/config"
	"muster/internal/provider/all"
	"muster/test/rig"
	"muster/test/stage"
)

// top is the top of the project.
const top = "../.."

// manual returns the text of each page that is written for users, by its path.
func manual(t *testing.T) map[string]string {
	paths, _ := fs.Glob(os.DirFS(top), "docs/*.md")
	pages := map[string]string{}
	for _, path := range append(paths, "CHANGELOG.md") {
		if path != "docs/development.md" && path != "docs/performance.md" {
			pages[path] = readPage(t, path)
		}
	}
	return pages
}

func readPage(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(top, path))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// captures returns what the pattern's first group matches, each time.
func captures(text, pattern string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

func codeBlocks(page, language string) []string {
	return captures(page, "(?s)```"+language+"\n(.*?)```")
}

// obligingAgent writes a file for any prompt, and ends its turn as Claude would.
const obligingAgent = `#!/bin/sh
[ "$1" = --version ] && echo 99.0.0 && exit
[ -n "$(cat)" ] && echo notes > NOTES.md
echo '{"type":"result","subtype":"success","session_id":"child","result":"Written."}'
`

// readersMachine has all that the manual's examples take for granted. $id names a session that is done.
func readersMachine(t *testing.T) *stage.Stage {
	s := rig.Delegating(t)
	s.Need("jq")
	s.Repository()
	programs := map[string]string{"ssh": rig.FakeSSH, "make": "#!/bin/sh\n"}
	for _, name := range all.Providers().Names() {
		programs[string(name)] = obligingAgent
	}
	for name, script := range programs {
		s.Write(s.Bin+"/"+name, script)
		s.Check(os.Chmod(s.Bin+"/"+name, 0o700))
	}
	agent := s.AgentInPane(stage.Claude, "work")
	agent.Event("UserPromptSubmit")
	agent.Event("Stop")
	t.Setenv("id", rig.OnlySession(s).ID)
	t.Setenv("TMUX", s.Socket+",0,0")
	t.Setenv("TMUX_PANE", agent.Pane)
	s.Attach("work")
	return s
}

func TestTheManualsExamplesRun(t *testing.T) {
	opensADashboard := regexp.MustCompile(`^muster( demo| --remote \w+)? *(#.*)?$`)
	for path, page := range manual(t) {
		// A whole script has a test of its own.
		blocks := slices.DeleteFunc(codeBlocks(page, "sh"), func(block string) bool { return strings.HasPrefix(block, "#!") })
		if len(blocks) == 0 {
			continue
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			s := readersMachine(t)
			for _, block := range blocks {
				var script []string
				for line := range strings.SplitSeq(strings.TrimSpace(block), "\n") {
					if !opensADashboard.MatchString(line) {
						// Unlike set -e, this also stops at a failure before &&.
						script = append(script, "{ "+line+"\n} || exit")
						continue
					}
					command, _, _ := strings.Cut(line, "#")
					pane := s.InShell(command)
					s.Screen(pane, "shop")
					s.Tmux("send-keys", "-t", pane, "q")
					s.Restored(pane)
				}
				s.Run("bash", "-o", "pipefail", "-c", strings.Join(script, "\n"))
			}
			for _, block := range codeBlocks(page, "tmux") {
				s.Write(s.Root+"/example.conf", block)
				s.Tmux("source-file", s.Root+"/example.conf")
			}
		})
	}
}

func TestTheManualsSettingsLoad(t *testing.T) {
	pages := manual(t)
	s := stage.New(t)
	load := func(block string) config.Config {
		s.Write(config.Path(), block)
		settings, err := config.Load()
		s.Check(err)
		return settings
	}
	for _, page := range pages {
		for _, block := range codeBlocks(page, "toml") {
			load(block)
		}
	}
	_, defaults, _ := strings.Cut(pages["docs/configuration.md"], "with their defaults")
	got, want := load(codeBlocks(defaults, "toml")[0]), config.Default()
	want.Remotes, want.Alerts.Command = []string{}, []string{}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("the manual's defaults are %+v, want %+v", got, want)
	}
}

func TestTheManualNamesRealCommandsAndFlags(t *testing.T) {
	for path, page := range manual(t) {
		for _, mention := range captures(page, "`muster ([^`]+)`") {
			words := strings.Fields(strings.NewReplacer("[", "", "]", "").Replace(mention))
			cmd, rest, err := cli.Root("test", all.Providers()).Find(words)
			if err != nil || cmd.HasSubCommands() && len(rest) > 0 && !strings.HasPrefix(rest[0], "-") {
				t.Errorf("%s: muster %s is no command", path, mention)
				continue
			}
			for _, word := range rest {
				if name, isFlag := strings.CutPrefix(word, "--"); isFlag && cmd.Flag(name) == nil {
					t.Errorf("%s: %s has no %s", path, cmd.CommandPath(), word)
				}
			}
		}
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	pages := manual(t)
	pages["README.md"] = readPage(t, "README.md")
	punctuation := regexp.MustCompile(`[^\w -]`)
	for path, page := range pages {
		for _, link := range captures(page, `(?:\]\(|src=")([^:)"]+)[)"]`) {
			file, anchor, _ := strings.Cut(link, "#")
			target := page
			if file != "" {
				target = readPage(t, filepath.Join(filepath.Dir(path), file))
			}
			isAnchor := func(heading string) bool {
				return anchor == strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
			}
			if anchor != "" && !slices.ContainsFunc(captures(target, `(?m)^#+ (.*)$`), isAnchor) {
				t.Errorf("%s: %s names no heading", path, link)
			}
		}
	}
}
