package disk

import (
	"os"
	"path/filepath"
)

// Resolve follows every link in a path, even where its end has yet to be made.
func Resolve(path string) string {
	const maxLinks = 40
	// missing is the end of the path, which does not exist.
	missing := ""
	links := 0
	for links < maxLinks && path != filepath.Dir(path) {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			return filepath.Join(resolved, missing)
		}
		target, err := os.Readlink(path)
		if err != nil {
			missing = filepath.Join(filepath.Base(path), missing)
			path = filepath.Dir(path)
			continue
		}
		if !filepath.IsAbs(target) {
			dir, _ := filepath.EvalSymlinks(filepath.Dir(path))
			target = filepath.Join(dir, target)
		}
		path = target
		links++
	}
	return filepath.Join(path, missing)
}
