package provider

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/kballard/go-shellquote"

	"muster/internal/disk"
)

// Binary is the path by which the user runs this muster.
type Binary string

// Mention is a program as a settings file names it.
type Mention struct {
	// Spelling is what is written.
	Spelling string
	// Path is what the file's reader makes of that.
	Path string
}

// PlainMention is a path that its reader takes as it is written.
func PlainMention(path string) Mention { return Mention{Spelling: path, Path: path} }

// IsMuster reports whether a path names this muster or any other.
func (b Binary) IsMuster(path string) bool {
	return path == string(b) || strings.HasPrefix(filepath.Base(path), "muster")
}

// IsSelf reports whether a mention leads to this binary, so that its spelling can stay. The plain path
// of the file behind the binary's link does not count: an upgrade may move that.
func (b Binary) IsSelf(m Mention) bool {
	if m.Path == string(b) {
		return true
	}
	target := disk.Resolve(string(b))
	if m.Spelling == target || m.Spelling == shellquote.Join(target) {
		return false
	}
	found, err := exec.LookPath(m.Path)
	return err == nil && disk.Resolve(found) == target
}

// ExpandVariable returns the value of NAME or NAME:-DEFAULT in a mention.
func ExpandVariable(reference string) string {
	name, fallback, _ := strings.Cut(reference, ":-")
	return cmp.Or(os.Getenv(name), os.ExpandEnv(fallback))
}
