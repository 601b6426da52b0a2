//go:build !linux || portable

package proc

import "syscall"

// AdoptOrphans reports false: macOS gives every orphan to launchd. The tag "portable" has Linux do the same, for tests.
func AdoptOrphans() bool { return false }

// BuryOrphans has none to bury.
func BuryOrphans(int) {}

// Tethered starts a child in its own group. macOS cannot tie it to its parent's life.
func Tethered() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
