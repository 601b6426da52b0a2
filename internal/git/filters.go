package git

import (
	"path/filepath"
	"slices"
	"strings"
)

// Setting is one of git's settings, as it applies where a runner runs.
type Setting struct {
	Key, Value string
	// Local is false for the user's and the system's, which no repository can have written.
	Local bool
}

// Settings lists every setting. Of two with one key, the later wins.
func (r Runner) Settings() ([]Setting, error) {
	records, err := r.List("config", "--list", "--show-scope", "-z")
	var settings []Setting
	for pair := range slices.Chunk(records, 2) {
		key, value, valued := strings.Cut(pair[1], "\n")
		if !valued {
			value = "true"
		}
		settings = append(settings, Setting{Key: key, Value: value, Local: pair[0] == "local" || pair[0] == "worktree"})
	}
	return settings, err
}

// Filter returns the name of the content filter whose command this is, or "".
func (s Setting) Filter() string {
	rest, isFilter := strings.CutPrefix(s.Key, "filter.")
	verb := filepath.Ext(rest)
	if !isFilter || s.Value == "" || !slices.Contains([]string{".clean", ".smudge", ".process"}, verb) {
		return ""
	}
	return strings.TrimSuffix(rest, verb)
}

// IsMergeDriver reports whether this is the command of a merge driver.
func (s Setting) IsMergeDriver() bool {
	return strings.HasPrefix(s.Key, "merge.") && strings.HasSuffix(s.Key, ".driver")
}

// withoutLocalFilters turns off the filters that the repository itself sets up, and returns their names.
// Git LFS stays on wherever it is set up, since its command is not the repository's.
func (r Runner) withoutLocalFilters(settings []Setting) (Runner, []string) {
	lfs := []string{"git-lfs clean -- %f", "git-lfs smudge -- %f", "git-lfs filter-process"}
	var names []string
	for _, s := range settings {
		if s.Local && s.Filter() != "" && !slices.Contains(lfs, s.Value) {
			names = append(names, s.Filter())
			r = r.WithSetting(s.Key, "").WithSetting("filter."+s.Filter()+".required", "false")
		}
	}
	return r, slices.Compact(names)
}
