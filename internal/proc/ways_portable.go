//go:build !linux || portable

package proc

import (
	"path/filepath"
	"strings"
	"syscall"
)

// AdoptOrphans reports false: macOS gives every orphan to launchd. The tag "portable" has Linux do the same, for tests.
func AdoptOrphans() bool { return false }

// BuryOrphans has none to bury.
func BuryOrphans(int) {}

// Tethered starts a child in its own group. macOS cannot tie it to its parent's life.
func Tethered() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// nameOf takes the name by which a process was started, less a login shell's dash. The kernel's name on macOS is
// that of the file behind all links, such as a version's number or "node".
func nameOf(pid int, kernels string) string {
	if args := Args(pid); len(args) > 0 && args[0] != "" {
		return strings.TrimPrefix(filepath.Base(args[0]), "-")
	}
	return kernels
}
