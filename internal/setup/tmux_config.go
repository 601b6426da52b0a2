package setup

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"muster/internal/confedit"
	"muster/internal/disk"
	"muster/internal/homes"
)

// tmuxConfig is a file that tmux reads at its start.
type tmuxConfig struct{ path, content string }

// tmuxConfigs lists them, the last that tmux reads first, so that muster's line sees all of the user's bindings.
func tmuxConfigs() []tmuxConfig {
	inHome := readTmuxConfig(filepath.Join(os.Getenv("HOME"), ".tmux.conf"))
	inConfig := readTmuxConfig(filepath.Join(homes.Config(), "tmux", "tmux.conf"))
	if disk.Stat(inConfig.path).Exists() {
		return []tmuxConfig{inConfig, inHome}
	}
	return []tmuxConfig{inHome, inConfig}
}

func readTmuxConfig(path string) tmuxConfig {
	content, _ := confedit.Read(path) // Editing it reports the fault.
	return tmuxConfig{path: path, content: strings.TrimPrefix(string(content), "\ufeff")}
}

// tmuxFiles lists each file that may hold muster's line, once however many links lead to it.
func tmuxFiles(configs []tmuxConfig) (paths []string) {
	for _, c := range configs {
		for _, path := range []string{c.path, c.localFile()} {
			listed := slices.ContainsFunc(paths, func(other string) bool { return sameFile(other, path) })
			if path != "" && !listed {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

func sameFile(a, b string) bool { return disk.Resolve(a) == disk.Resolve(b) }

// forbidsEdits reports whether the file is another project's, by its opening comments. Where it
// lies says nothing: a link into a clone is also how people keep their own dotfiles.
func (c tmuxConfig) forbidsEdits() bool {
	opening := regexp.MustCompile(`\A(?:\s*#.*)*`).FindString(c.content)
	return regexp.MustCompile(`(?i)\b(do not|don't|never) (edit|modify)\b|\bauto(matically |-)?generated\b`).MatchString(opening)
}

// localFile returns the file that this one reads for the user's own settings, or "".
func (c tmuxConfig) localFile() string {
	code := regexp.MustCompile(`(?m)^\s*#.*`).ReplaceAllString(c.content, "")
	sourced := regexp.MustCompile(`\bsource(?:-file)?\s+(?:-\w+\s+)*["']?(~|\$HOME|\$\{HOME\})?(/[^\s"';$*#]+)`)
	for _, match := range sourced.FindAllStringSubmatch(code, -1) {
		inHome := match[1] != ""
		path := match[2]
		if inHome {
			path = filepath.Join(os.Getenv("HOME"), path)
		}
		if regexp.MustCompile(`\b(local|user|custom)\b`).MatchString(filepath.Base(path)) {
			return path
		}
	}
	// Oh my tmux! works the name out from its own.
	if regexp.MustCompile(`(?i)conf\}?\.local\b`).MatchString(code) {
		return c.path + ".local"
	}
	return ""
}

// endOfCommands returns the index of the line before which a file's tmux commands end, or confedit.AtEnd.
// Some files are also a shell script once "# " is cut from each line, with the commands inside a here-document.
func endOfCommands(content string) int {
	opener := regexp.MustCompile(`\A\W*# (?::|cat) *<< *['"]?(\w+)`).FindStringSubmatch(content)
	if opener == nil {
		return confedit.AtEnd
	}
	lines := slices.Collect(strings.Lines(content))
	end := slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line) == "# "+opener[1] })
	// A comment just above the end speaks of it.
	for end > 1 && strings.HasPrefix(lines[end-1], "#") {
		end--
	}
	return end
}
