package git

import (
	"path/filepath"
	"slices"
	"strings"
)

// filterSettings returns the commands of every content filter that git knows here, by their keys.
func (r runner) filterSettings() (map[string]string, error) {
	return r.settingsIn("filter", "clean", "smudge", "process")
}

// settingsIn returns the settings SECTION.ANY.NAME for some names, by their keys.
func (r runner) settingsIn(section string, names ...string) (map[string]string, error) {
	all, err := r.list("config", "--list", "-z")
	values := map[string]string{}
	for _, setting := range all {
		key, value, _ := strings.Cut(setting, "\n")
		if strings.HasPrefix(key, section+".") && slices.Contains(names, strings.TrimPrefix(filepath.Ext(key), ".")) {
			values[key] = value
		}
	}
	return values, err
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
	used := map[string]string{}
	for key, command := range commands {
		if command != "" && slices.Contains(words, "filter="+filterName(key)) {
			used[key] = commandAt(top, command)
		}
	}
	return used, nil
}

// commandAt makes a filter's command run in the checkout at top, wherever git starts it.
func commandAt(top, command string) string {
	// The shell reads the path, after git has read %% as %.
	quoted := "'" + strings.NewReplacer("'", `'\''`, "%", "%%").Replace(top) + "'"
	return "unset GIT_DIR GIT_COMMON_DIR GIT_WORK_TREE GIT_INDEX_FILE; cd " + quoted + " || exit; " + command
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
