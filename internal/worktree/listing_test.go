package worktree

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"muster/test/stage"
)

func TestAListingIgnoresCaseAsItsFileSystemDoes(t *testing.T) {
	s := stage.Apart(t)
	for _, path := range []string{"d/x", "d/new", "renamed"} {
		s.Write(filepath.Join(s.Repo, path), "")
	}
	files := newListing(s.Repo, setOf([]string{"D/x", "renamed"}))
	files.lstat = func(path string) (fs.FileInfo, error) {
		return os.Lstat(s.Repo + strings.ToLower(strings.TrimPrefix(path, s.Repo)))
	}
	for path, want := range map[string]bool{"D/x": true, "D/NEW": true, "renamed": true, "Renamed": false, "D/gone": false, "D": false} {
		if files.isFile(path) != want {
			t.Errorf("%s is a file: want %t", path, want)
		}
	}
}
