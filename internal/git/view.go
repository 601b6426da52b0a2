package git

import (
	"errors"
)

// View runs git's plumbing on a checkout's repository, but with another working tree, index and store of objects.
type View struct{ runner runner }

// NewView returns a view of the repository with a git directory. Its index is one whole file, and never sparse.
func NewView(gitDir, top, index, objects string) View {
	r := runner{dir: top, fetches: true}
	r = r.withEnv("GIT_DIR="+gitDir, "GIT_WORK_TREE="+top, "GIT_INDEX_FILE="+index, "GIT_OBJECT_DIRECTORY="+objects)
	for _, key := range []string{"core.splitIndex", "core.sparseCheckout", "index.sparse", "core.ignoreStat", "merge.directoryRenames"} {
		r = r.withSetting(key, "false")
	}
	return View{r}
}

// Path returns where the checkout at top keeps one of git's own files. "." is its git directory.
func Path(top, name string) (string, error) {
	path, err := runner{dir: top}.text("rev-parse", "--git-path", name)
	return resolveFrom(top, path), err
}

// WithCommandsAt returns a view in which a script that git's settings name is never the view's own copy.
// Filters run in the checkout at top. A merge driver cannot be moved there, so a plain merge takes its place.
func (v View) WithCommandsAt(top string) (View, error) {
	checkout := runner{dir: top}
	filters, filtersErr := checkout.filterSettings()
	for key, command := range filters {
		if command != "" {
			v.runner = v.runner.withSetting(key, commandAt(top, command))
		}
	}
	drivers, driversErr := checkout.settingsIn("merge", "driver")
	for key := range drivers {
		v.runner = v.runner.withSetting(key, "git merge-file %A %O %B || exit 1")
	}
	return v, errors.Join(filtersErr, driversErr)
}

// Top returns the view's working tree.
func (v View) Top() string { return v.runner.dir }

// Text returns what a command prints, without the last line end.
func (v View) Text(args ...string) (string, error) { return v.runner.text(args...) }

// List returns the records that a command with -z prints.
func (v View) List(args ...string) ([]string, error) { return v.runner.list(args...) }

// Feed gives records to a command with -z that reads them. With none, it runs nothing.
func (v View) Feed(records []string, args ...string) error {
	return v.runner.feedRecords(records, args...)
}
