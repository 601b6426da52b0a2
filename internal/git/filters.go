package git

import (
	"path/filepath"
	"slices"
	"strings"
)

// filterSettings returns the commands of every content filter that git knows here, by their keys.
func (r runner) filterSettings() (map[string]string, error) {
	all, err := r.list("config", "--list", "-z")
	commands := map[string]string{}
	for _, setting := range all {
		key, value, _ := strings.Cut(setting, "\n")
		if strings.HasPrefix(key, "filter.") && slices.Contains([]string{".clean", ".smudge", ".process"}, filepath.Ext(key)) {
			commands[key] = value
		}
	}
	return commands, err
}

func filterName(key string) string {
	return strings.TrimPrefix(strings.TrimSuffix(key, filepath.Ext(key)), "filter.")
}

// usedFilters returns the filters that a checkout's HEAD uses, such as those for large or encrypted files.
// Each command is made to run in that checkout, so that a script which it names is never a child's copy.
func usedFilters(top string) (map[string]string, error) {
	r := runner{dir: top}
	commands, err := r.filterSettings()
	if len(commands) == 0 {
		return nil, err
	}
	// git grep fails when it finds nothing.
	attributes, _ := r.text("grep", "-h", "--no-color", "-F", "filter=", "HEAD", "--", ":(glob)**/.gitattributes")
	words := strings.Fields(attributes)
	// The shell reads the path, after git has read %% as %.
	quoted := "'" + strings.NewReplacer("'", `'\''`, "%", "%%").Replace(top) + "'"
	used := map[string]string{}
	for key, command := range commands {
		if command != "" && slices.Contains(words, "filter="+filterName(key)) {
			used[key] = "unset GIT_DIR GIT_COMMON_DIR GIT_WORK_TREE GIT_INDEX_FILE; cd " + quoted + " || exit; " + command
		}
	}
	return used, nil
}

// withOnlyFilters turns off every filter but those given.
func (r runner) withOnlyFilters(allowed map[string]string) (runner, error) {
	known, err := r.filterSettings()
	for key := range known {
		if allowed[key] == "" {
			r = r.withSetting(key, "").withSetting("filter."+filterName(key)+".required", "false")
		}
	}
	for key, command := range allowed {
		r = r.withSetting(key, command)
	}
	return r, err
}
