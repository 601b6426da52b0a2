//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
)

// Path makes name absolute: "~/x" lies in the home, and "x" in the repository.
// The other file methods take the same names.
func (r *Rig) Path(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return filepath.Join(r.Home, rest)
	}
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(r.Repo, name)
}

// WriteFile writes a file, creating the folders above it.
func (r *Rig) WriteFile(name, content string) {
	r.T.Helper()
	r.Write(r.Path(name), content)
}

// ReadFile returns the content of a file, which must exist.
func (r *Rig) ReadFile(name string) string {
	r.T.Helper()
	content, err := os.ReadFile(r.Path(name))
	r.Check(err)
	return string(content)
}

// Exists reports whether a file or folder exists.
func (r *Rig) Exists(name string) bool {
	_, err := os.Stat(r.Path(name))
	return err == nil
}
