package worktree

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/kballard/go-shellquote"

	"muster/internal/git"
)

// noScript stands in for a command whose script only the worktree has.
const noScript = `echo "this command's script is the worktree's own, so muster does not run it" >&2; exit 1`

// files runs git in the worktree, with the filters and merge drivers that the user's own git would run there.
// Only one whose script has been changed there, or is missing there, runs in the user's checkout.
func (w Worktree) files() (git.Runner, error) {
	w.shareKeys(w.CommonDir())
	r := w.plain()
	settings, err := r.Settings()
	for _, s := range settings {
		switch {
		case s.Filter() == "" && !s.IsMergeDriver():
			continue
		case strings.Contains(s.Value, w.Path+"/"):
			r = r.WithSetting(s.Key, noScript)
		case w.namesAnotherScript(s.Value):
			r = r.WithSetting(s.Key, moved(s, w.Path, w.Source))
		default:
			continue
		}
		if s.Filter() != "" {
			// Should it fail, git would otherwise commit the file as it is.
			r = r.WithSetting("filter."+s.Filter()+".required", "true")
		}
	}
	return r, err
}

// shareKeys links git-crypt's keys from another git directory, since it looks for them in each worktree's own.
func (w Worktree) shareKeys(gitDir string) {
	const keys = "git-crypt"
	link, err := filepath.Rel(w.GitDir, filepath.Join(gitDir, keys))
	if err == nil && present(filepath.Join(gitDir, keys)) {
		_ = os.Symlink(link, filepath.Join(w.GitDir, keys)) // It may be there. If it cannot be, git-crypt says what it lacks.
	}
}

// namesAnotherScript reports whether a command names a file of the project that is not as the user has or committed it.
func (w Worktree) namesAnotherScript(command string) bool {
	for _, path := range pathsIn(command) {
		own := filepath.Join(w.Path, path)
		switch {
		case isRegular(own):
			if !w.sameAsSource(path) && !w.sameAsBase(path) {
				return true
			}
		case w.Source != "" && isRegular(filepath.Join(w.Source, path)):
			return true
		}
	}
	return false
}

func (w Worktree) sameAsBase(path string) bool {
	committed, err := w.plain().Text("rev-parse", "--verify", "--quiet", w.Base+":"+path)
	onDisk, _ := w.plain().Text("hash-object", "--no-filters", "--", path)
	return err == nil && committed == onDisk
}

// pathsIn returns the words of a shell command that could be paths from the top of a project.
func pathsIn(command string) (paths []string) {
	interpreter := regexp.MustCompile(`^(\w*sh|python[\d.]*|node|perl|ruby|-f)$`)
	words := regexp.MustCompile(`[^\s'"`+"`"+`;|&<>(){}=]+`).FindAllString(command, -1)
	for i, word := range words {
		// A path may follow a variable, or $(git rev-parse --show-toplevel).
		if _, rest, found := strings.Cut(word, "/"); found && (word[0] == '/' || word[0] == '$') {
			word = "./" + rest
		}
		isScript := i > 0 && interpreter.MatchString(filepath.Base(words[i-1]))
		if (isScript || strings.ContainsAny(word, "./")) && filepath.IsLocal(word) {
			paths = append(paths, filepath.Clean(word))
		}
	}
	return paths
}

// moved returns a filter's or a merge driver's command such that, started in one folder, it runs in the checkout at top.
func moved(s git.Setting, from, top string) string {
	if top == "" {
		return noScript
	}
	// The shell reads a path after git has read %% as %.
	quoted := func(path string) string { return strings.ReplaceAll(shellquote.Join(path), "%", "%%") }
	command := s.Value
	if s.IsMergeDriver() {
		// These name files in the folder where git started it.
		folder := quoted(from + "/")
		command = strings.NewReplacer("%%", "%%", "%O", folder+"%O", "%A", folder+"%A", "%B", folder+"%B").Replace(command)
	}
	return "unset GIT_DIR GIT_COMMON_DIR GIT_WORK_TREE GIT_INDEX_FILE; cd " + quoted(top) + " || exit; " + command
}

func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
